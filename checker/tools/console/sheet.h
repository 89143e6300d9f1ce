/* The two ways to tell the person something: a sheet over the lists, and the message line. */
#pragma once

#include "tools/console/state.h"

/* Returns its page, to be filled. */
struct page *sheet_open(struct console *console, const char *title);

/* Makes the open sheet a confirmation. */
void sheet_ask(struct console *console, const char *yes, void (*confirm)(struct console *console));

/* A command that waits for the confirmation takes this as a no. */
void sheet_close(struct console *console);

__attribute__((format(printf, 3, 4))) void tell(struct console *console, enum style style,
                                                const char *format, ...);
