/* The live console of `agentguard watch`. It is a client of the other commands, and no more. */
#pragma once

/* Takes over the terminal until the person leaves. Returns the exit status. */
int console_run(void);
