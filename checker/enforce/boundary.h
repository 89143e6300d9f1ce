/* The edge of the guarded tree. The checker is outside it, and must not lend what it can reach. */
#pragma once

#include "watch/notice.h"

void boundary_set_keeper(pid_t keeper);
pid_t boundary_keeper(void);

/* True for the target itself, and any other process or thread of the guarded tree. */
bool boundary_contains(const struct notice *notice, pid_t pid);

/* 0, or -EACCES after noting the refusal. */
int boundary_check_process(struct notice *notice, pid_t pid);

/* Overrules an open of an outside terminal. -EACCES for an outside process's private files. */
int boundary_check_open(struct notice *notice);

/* True for a read of what /proc always shows a process about itself, whichever user it now is. */
bool boundary_is_own_listing(const struct notice *notice);

/* True if what was in fact opened lies outside, whatever the name suggested. */
bool boundary_was_crossed(const struct place *place, int fd);
