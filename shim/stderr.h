/* The shim's lines on the program's stderr. They wait for its exit while it draws on a terminal. */
#pragma once

#include "load/terminal.h"

/* The program closed stderr, and has just been given its number for a file of its own. */
void avoid_stderr(void);
