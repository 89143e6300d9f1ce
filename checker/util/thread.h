#pragma once

#include <stdbool.h>

/* A detached thread with a small stack and every signal blocked. False if none can be had. */
bool start_thread(void *(*run)(void *), void *argument);
