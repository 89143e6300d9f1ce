/* Names in /proc, small enough to return by value. */
#pragma once

#include <sys/types.h>

/* "/proc/PID/NAME" */
struct proc_path {
    char text[64];
};
struct proc_path proc_path(pid_t pid, const char *name);

/* "/proc/self/fd/FD" */
struct proc_path own_descriptor_path(int fd);
