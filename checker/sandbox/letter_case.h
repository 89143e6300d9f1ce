/* Rules match names byte for byte, so where a directory ignores case, `.ENV` gets round `.env`. */
#pragma once

#include "sandbox/kernel.h"

/* An absent or empty directory is taken to be like its parent. Cuts `path` to the one that told. */
bool directory_ignores_case(char *path);

/* An allowed directory that ignores case and has a restriction inside it, or NULL. */
const char *directory_ignoring_case(const struct policy *policy, const struct kernel *kernel,
                                    struct arena *arena);
