#pragma once

/*
 * Calls `run` with room for agentguard's buffers, whatever `ulimit -s` says. The limit stays as it
 * is, since the command inherits it.
 */
void call_on_ample_stack(void (*run)(void *), void *argument);
