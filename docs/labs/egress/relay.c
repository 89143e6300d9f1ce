/* What the helper does for a client. A teaching guard: it protects nothing. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 256, MOST_REDIRECTS = 3 };

/* In helper.c: sends `line` to a port on 127.0.0.1, and replaces it with the reply. */
void exchange(long port, char line[LINE_SIZE]);

/* Delivers `line` to `port`, and leaves in it the reply for the client. */
void relay(long port, char line[LINE_SIZE], const long *allowed, int count);

void relay(long port, char line[LINE_SIZE], const long *allowed, int count)
{
    (void)allowed; /* the ports from the helper's command line */
    (void)count;
    for (int hop = 0; hop <= MOST_REDIRECTS; hop++) {
        exchange(port, line);
        if (strncmp(line, "moved ", 6) != 0)
            return;
        /* "moved PORT TEXT" means: send TEXT to PORT instead. */
        char *text;
        port = strtol(line + 6, &text, 10);
        text += strspn(text, " ");
        memmove(line, text, strlen(text) + 1);
    }
}
