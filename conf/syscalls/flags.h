#pragma once

#include "syscalls/call.h"

/* The kernel rejects bad flags before it looks at any name, so that error comes first here too. */
bool call_flags_are_valid(const struct call *call);
