/* `watch --json`: passes on what each supervisor sends, and adds its run's steps. */
#pragma once

/* Until stdout is closed. Returns the exit status. */
int relay_events(void);
