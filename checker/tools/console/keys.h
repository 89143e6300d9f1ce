/* What each key does, and when it is taken. */
#pragma once

#include "tools/console/state.h"
#include "tools/console/terminal.h"

void keys_take(struct console *console, const struct typing *typing);

/* Names the keys that work now. */
void keys_draw(struct console *console, struct pen pen);
