#pragma once

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static inline const char *error_name(int failed)
{
    return failed && errno ? strerrorname_np(errno) : "-";
}

#define COUNT(array) (sizeof(array) / sizeof *(array))

void print_walks(const char *root);
void print_matches(const char *pattern);
void print_streams(const char *path);
