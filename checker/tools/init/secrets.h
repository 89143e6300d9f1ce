#pragma once

#include <stdio.h>

#include "policy/policy.h"

/* A `secret` line for each key that `profiles` pass on, and as comments the lines for git push. */
void print_secret_lines(FILE *stream, const struct policy *profiles);
