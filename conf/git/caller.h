/* Which program makes a call. Any program can take any name, so no boundary may rest on this. */
#pragma once

#include "path/resolve.h"

bool caller_is_called(const struct caller *caller, const char *name);
bool caller_is_git(const struct caller *caller);
bool caller_is_shell(const struct caller *caller);
bool is_shell_name(const char *name);
