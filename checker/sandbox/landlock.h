/* The Landlock ruleset. */
#pragma once

#include "sandbox/grants.h"

enum { LANDLOCK_ABI_TCP = 4, LANDLOCK_ABI_SCOPES = 6 };

/* Returns the ruleset, or a negative errno. Without `reads`, only the grants that run are made. */
int landlock_build(int abi, const struct grants *grants, bool reads);

/* Binds this process and its descendants. Returns 0 or a negative errno. */
int landlock_enter(int ruleset);
