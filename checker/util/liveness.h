/* A process shows that it lives by locking one byte of a shared file, chosen by its name. */
#pragma once

#include <stdbool.h>

/* Lasts until the file is closed. False if the name is taken, or the file has no locks. */
bool mark_live(int file, const char *name);

/* Sees the marks of other open files only. With NULL for `name`: is anybody live? */
bool is_marked_live(int file, const char *name);
