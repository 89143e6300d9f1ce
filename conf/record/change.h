/* What a write request does to its file, told from the name of its call. */
#pragma once

enum change {
    CHANGE_REMOVED,
    CHANGE_RENAMED,
    CHANGE_LINKED,
    CHANGE_DIRECTORY_MADE,
    CHANGE_ATTRIBUTES,
    CHANGE_WRITTEN,
    CHANGE_KINDS,
};

extern const char *const change_names[CHANGE_KINDS];

/* `call` is a system call or a libc function. */
enum change change_made_by(const char *call);
