#pragma once

#include <string.h>

/* The next whole line after `*taken`, ended in place where its newline was. NULL if there is none.
 */
static inline const char *take_whole_line(char *bytes, size_t length, size_t *taken)
{
    if (*taken == length)
        return NULL;
    char *line = bytes + *taken, *end = memchr(line, '\n', length - *taken);
    if (!end)
        return NULL;
    *end = '\0';
    *taken = (size_t)(end + 1 - bytes);
    return line;
}
