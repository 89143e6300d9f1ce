/* The one way to stderr for a line of ours, and the test that keeps it off a program's screen. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * True for a terminal in raw mode, where a line of ours would garble a full-screen program. The
 * alternate screen would be no test: several agents draw without it.
 */
bool terminal_is_drawn_on(int fd);

/* Writes whole lines. The shim and the checker each define their own, which can hold them back. */
void print_to_stderr(const char *data, size_t length);
