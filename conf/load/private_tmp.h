/*
 * A launch's own temporary directory. A supervisor removes it. The shim layer has none, so there
 * the first process does as it exits, or else a later launch, once no process of the tree is left.
 */
#pragma once

#include "load/launch.h"

const char *private_tmp_path(const struct launch *launch, struct arena *arena);

/* Returns 0 or a negative errno. In the shim layer, also removes those that are abandoned. */
int private_tmp_create(const struct launch *launch);

/* For the first process of the shim layer, as it exits. Async-signal-safe. */
void private_tmp_leave(const struct launch *launch);
