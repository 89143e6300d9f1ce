/* One trapped system call, from its arrival to its answer. */
#pragma once

#include <limits.h>
#include <linux/seccomp.h>

#include "calls/judge.h"

struct notice {
    int listener;
    struct seccomp_notif request;
    pid_t thread;
    long arguments[6];
    const char *name;
    bool foreign; /* made through another architecture's entry point */
    bool marked;  /* made by a hook, as far as it says */

    struct call call;
    struct viewpoint viewpoint;
    struct judgement judgement;
    char paths[2][PATH_MAX];
    char program[PATH_MAX];
    char *argv_space;
    size_t argv_bytes;
    int descriptor; /* for REPLY_DESCRIPTOR, which closes it */
    int open_flags; /* as the target asked for it */
};

/* A handler returns the call's result, a negative errno, or one of these. */
#define REPLY_CONTINUE (LONG_MIN)
#define REPLY_DESCRIPTOR (LONG_MIN + 1)
#define REPLY_SENT (LONG_MIN + 2)

typedef long notice_handler(struct notice *notice);

/* Asks the kernel to switch straight between target and checker, where it can. */
void listener_tune(int listener);

/* Waits for the next call. Returns 0 or a negative errno. */
int notice_receive(struct notice *notice);
void notice_reply(struct notice *notice, long reply);

/* REPLY_DESCRIPTOR for `fd`, or its error. */
long reply_descriptor(struct notice *notice, int fd, int open_flags);

/* False once the target has gone, when its pid may be another process's. */
bool notice_is_live(const struct notice *notice);

/* The error that ends a wait, if the target has gone or has a signal to take; otherwise 0. */
int notice_interruption(const struct notice *notice);

/* The same for a wait on a person, which timers and other routine signals must not restart. */
int notice_abandonment(const struct notice *notice);

pid_t notice_process(const struct notice *notice);
const char *notice_program(struct notice *notice);
