#pragma once

#include <stdbool.h>

/* True, with errno and h_errno set, if `host` is a name that may not be looked up. */
bool refuses_host(const char *name, const char *host);
