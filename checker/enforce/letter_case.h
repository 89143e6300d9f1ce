/* Rules match names byte for byte, so where a directory ignores case, `.ENV` gets round `.env`. */
#pragma once

#include "engine/arena.h"
#include "engine/policy.h"

/* An allowed directory that ignores case and has a restriction inside it, or NULL. */
const char *directory_ignoring_case(const struct policy *policy, struct arena *arena);
