/* Calls made through a 32-bit entry point, which has its own numbers. */
#pragma once

#include "notify/notification.h"

bool is_foreign_call(const struct notification *notification);

/* The native number of the same call, or -1. Puts the arguments into the native form too. */
long foreign_call_as_native(struct notification *notification);
