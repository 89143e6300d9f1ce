/* Answering the person's other commands while a run goes on. */
#pragma once

#include "notify/supervisor.h"

void control_start(struct supervisor *supervisor, const struct startup *startup);
