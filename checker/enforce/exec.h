/*
 * Nobody can exec for a target, so the call goes on, and its arguments could change after the
 * judging. The checker therefore stops the new program before its first instruction, and looks.
 */
#pragma once

#include "watch/notice.h"

/* With `needs_proof`, an exec that cannot be looked at is refused, unless `best_effort`. */
void exec_configure(bool needs_proof, bool best_effort);

notice_handler exec_for_target;
