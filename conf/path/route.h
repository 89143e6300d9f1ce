/* The resolver's dealings with the kernel: how it reaches a path, and what /proc calls things. */
#pragma once

#include "base/text.h"
#include "path/resolve.h"

/* Fills in the path's status. Neither this nor the next follows a symlink at its end. */
int resolved_stat(struct resolved_path *resolved);
int resolved_readlink(const struct resolved_path *resolved, char *buffer, size_t size);

/* Reading a link's text must not get round protected_symlinks or a nosymfollow mount. */
int resolved_may_be_followed(const struct resolved_path *resolved);

/* The /proc link for a descriptor, or with AT_FDCWD for the current directory. */
void descriptor_link(struct text link, const struct caller *caller, int fd);

#define DELETED_SUFFIX " (deleted)"

/* Takes that off `target`, the text of a /proc link. True if the file is unlinked. */
bool strip_deleted(char *target, const char *link);
