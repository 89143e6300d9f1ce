/* Takes what `agentguard allow` adds to the policy into a run that is going on. */
#pragma once

#include "launch/startup.h"
#include "notify/supervisor.h"

/* Starts a thread that replaces supervisor->policy. Without one, `allow` finds no run to tell. */
void reload_start(struct supervisor *supervisor, const struct startup *startup);
