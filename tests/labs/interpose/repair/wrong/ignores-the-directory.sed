# fails: openat starts from its directory
s/real_openat(directory,/real_openat(AT_FDCWD,/
