/* The person's terminal: taking it over, giving it back, and what is typed on it. */
#pragma once

#include <curses.h>
#include <stdbool.h>

enum { KEY_INTERRUPT = 3, KEY_ESCAPE = 27 };

/* False, after saying why, if there is no terminal that can show the console. */
bool terminal_open(void);
void terminal_close(void);

/* All that was typed since the last look. */
struct typing {
    int keys[64]; /* the first of them */
    size_t count;
    bool overflowed, interrupted, resized;
};

struct typing terminal_read(void);
