/* The supervisor blocks every signal, to pass it on. The command gets them back as they were. */
#pragma once

#include <signal.h>

struct held_signals {
    sigset_t mask;
    struct sigaction child_action;
};

void signals_hold(struct held_signals *held);
void signals_release(const struct held_signals *held);
