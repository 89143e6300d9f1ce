#include "supervise/signals.h"

#include <stddef.h>

void signals_hold(struct held_signals *held)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &held->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &held->child_action);
}

void signals_release(const struct held_signals *held)
{
    sigaction(SIGCHLD, &held->child_action, NULL);
    sigprocmask(SIG_SETMASK, &held->mask, NULL);
}
