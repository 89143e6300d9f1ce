/*
 * The keeper is the command's parent, and inherits its orphans. It outlives a killed checker just
 * long enough to end them all.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct keeper {
    pid_t pid;
    pid_t command;
    int channel; /* gives wait statuses of the command, and ends with the last descendant */
    int listener;
};

struct keeper_steps {
    /* In the command's process: confines it. Returns the listener, or -1 after saying why. */
    int (*confine)(void *context);
    /* Then executes the command. Returns only to give an exit status. */
    int (*execute)(void *context);
    /* In the keeper, once the tree has ended. Always, for the checker can be killed at any time. */
    void (*tidy)(void *context);
    void *context;
};

/* Call with signals blocked and no other threads. False if the command could not be confined. */
bool keeper_start(struct keeper *keeper, const struct keeper_steps *steps);

/* False once every process has ended. */
bool keeper_next_status(const struct keeper *keeper, int *status);

/* Asks the keeper to end every process that is left. */
void keeper_end_all(const struct keeper *keeper);

/* Kills and reaps every descendant of the calling process. */
void end_descendants(void);
