#pragma once

#include "tools/console/model.h"
#include "tools/console/page.h"

/* Of the line that says what a key would allow. */
#define ALLOWS_LABEL "to allow"

/* All that is known of a run, with what matters most at the top. */
void describe_run(struct page *page, const struct run *run);

void describe_selection(struct page *page, const struct model *model);
