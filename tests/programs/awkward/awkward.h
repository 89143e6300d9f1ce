#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A file that may be read, and one that may not. */
extern const char *allowed, *forbidden;

/* Safe in a signal handler. */
bool can_open(const char *path);

int exit_status(pid_t child);

void many_vforks(void);
void threads_and_signals(void);
void small_stacks(void);
void cancellation(void);
void swap_race(void);
