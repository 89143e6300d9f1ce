/* A baseline says what is meant to be open. It is what --save wrote, or what --json printed. */
#pragma once

#include "demo/probe/matrix.h"

/* Gives each judged cell what the baseline has for it. False after saying what is wrong. */
bool baseline_load(struct matrix *matrix, const char *path);
