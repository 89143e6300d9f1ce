#pragma once

#include <dirent.h>

/* opendir through the guard, on behalf of the libc function `name`. */
DIR *open_directory(const char *name, const char *path);
