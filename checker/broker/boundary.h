/* The edge of the guarded tree. The broker is outside it, and must not be a confused deputy. */
#pragma once

#include "notify/notification.h"

/* True for the target itself, and any other process or thread of the guarded tree. */
bool boundary_contains(const struct notification *notification, pid_t pid);

/* 0, or -EACCES after noting the refusal. */
int boundary_check_process(struct notification *notification, pid_t pid);

/* Overrules an open of an outside terminal. -EACCES for an outside process's private files. */
int boundary_check_open(struct notification *notification);

/* True for a read of what /proc always shows a process about itself, whichever user it now is. */
bool boundary_is_own_listing(const struct notification *notification);

/* True if what was in fact opened lies outside, whatever the name suggested. */
bool boundary_was_crossed(const struct notification *notification, int fd,
                          const struct stat *opened);
