/* One row of a list. */
#pragma once

#include "tools/console/model.h"
#include "tools/console/page.h"

void draw_run(struct pen pen, const struct run *run, struct arena *arena);
void draw_item(struct pen pen, const struct run *run, const struct item *item, struct arena *arena);
