/*
 * A directory can lie deeper than PATH_MAX, where the kernel will not give its path. It is then
 * found by climbing, and abridged: names that no rule could notice are left out. A gap stands in
 * for them that is too long to be a name, so an abridged path never leads to another file.
 */
#pragma once

#include "path/resolve.h"

/* The abridged path of an open directory. -ENAMETOOLONG if even that does not fit. */
int deep_directory_path(int dir, const struct abridger *abridger, char path[PATH_MAX]);

/* The same for the directory behind a /proc link. */
int deep_link_path(const char *link, const struct abridger *abridger, char path[PATH_MAX]);
