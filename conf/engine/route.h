/* The resolver's dealings with the kernel: how it reaches a place, and what /proc calls things. */
#pragma once

#include "engine/resolve.h"
#include "engine/text.h"

/* Fills in the place's status. Neither this nor the next follows a symlink at the place. */
int place_stat(struct place *place);
int place_readlink(const struct place *place, char *buffer, size_t size);

/* Reading a link's text must not get round protected_symlinks or a nosymfollow mount. */
int place_may_be_followed(const struct place *place);

/* The /proc link for a descriptor, or with AT_FDCWD for the current directory. */
void descriptor_link(struct text link, const struct viewpoint *viewpoint, int fd);

/* Takes " (deleted)" off `target`, the text of a /proc link. True if the file is unlinked. */
bool strip_deleted(char *target, const char *link);
