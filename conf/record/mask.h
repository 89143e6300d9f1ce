/* Hides credentials in a command line, where their form gives them away. */
#pragma once

#include "base/text.h"

/* Adds `argument` with each credential replaced by ***. `previous` may be NULL. */
void text_add_masked(struct text *text, const char *argument, const char *previous);
