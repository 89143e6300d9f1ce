/* What the keys do to a run. Each starts the command of its name. */
#pragma once

#include "tools/console/state.h"

void allow_for_run(struct console *console);
void allow_for_good(struct console *console);
void show_diff(struct console *console);
void go_back(struct console *console);
void pause_run(struct console *console);
void resume_run(struct console *console);
void stop_run(struct console *console);
void answer_always(struct console *console);
