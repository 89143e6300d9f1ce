/* Runs a program in a session of its own, under a process that ends whatever it leaves behind. */
#pragma once

#include <sys/types.h>

/*
 * `start` runs in the new session, and does not return. The reaper exits with its status. On
 * SIGTERM, or when its parent dies, it ends the whole tree early. Returns its pid, or -1.
 */
pid_t reaper_start(void (*start)(const void *context), const void *context);
