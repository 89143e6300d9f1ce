#pragma once

#include "tools/console/state.h"

/* The runs, the lists of the selected one, and the details of the selection. */
void draw_lists(struct console *console, struct area area);

/* How many rows at the top of that area the runs take. */
int height_of_runs(struct area area);
