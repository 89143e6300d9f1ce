#pragma once

#include "tools/console/state.h"

/* Draws the whole screen. Returns when time alone will next change it, or 0. */
int64_t view_draw(struct console *console);
