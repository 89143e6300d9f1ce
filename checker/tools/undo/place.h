/* Changing one path, whole or not at all, once what it has now is safe in the undo's journal. */
#pragma once

#include <errno.h>

#include "journal/write/journal.h"
#include "tools/undo/plan.h"

struct placer {
    struct changeset *changeset;
    struct journal *journal;
};

/* These return 0 or a negative errno, of which two are not the kernel's. */
enum { NOT_KEPT = -ECANCELED, CHANGED_MEANWHILE = -ESTALE };

/* `sibling` is a path whose inode it is to share, or NULL. */
int replace_path(const struct placer *placer, struct item *item, const char *sibling);
int remove_path(const struct placer *placer, struct item *item);
int rewrite_file(const struct placer *placer, struct item *item);
int set_attributes(const struct placer *placer, struct item *item);
int set_time(const struct placer *placer, struct item *item);
