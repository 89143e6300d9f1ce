#pragma once

#include "cli/command.h"
#include "launch/startup.h"

/* Loads the launch of the command that the operands name. NULL after saying why. */
struct startup *load_guarded_command(struct invocation *invocation, enum layer layer);
