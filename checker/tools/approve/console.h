/* The loop of `agentguard approve`: one question at a time, answered from stdin. */
#pragma once

#include <stdbool.h>

/* Returns when stdin ends. The other questions wait in the listener's queue. */
void console_serve(int listener, bool json);
