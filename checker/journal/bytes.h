/* A file's saved bytes, kept under a number in its run's directory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* These return 0, or a descriptor, or a negative errno. */

/* Keeps the inode itself. Only for a file that is about to lose its last name. */
int bytes_keep(int directory, uint64_t number, int pin);

/* A reflink where there are such, or a copy. It takes the place of a kept inode. */
int bytes_copy(int directory, uint64_t number, int pin);

int bytes_open(int directory, uint64_t number);
void bytes_drop(int directory, uint64_t number);

/* Makes `to`, which is empty, hold what `from` does. Holes stay holes. */
int copy_contents(int from, int to);

bool same_contents(int a, int b);

/* Tells an edit that kept the size and time; it is no defence against a forger. 0 on failure. */
uint64_t hash_of_file(const char *path);

/* Its hash is only of what is staged, since any `git status` writes it anew. */
bool is_git_index(const char *path);
