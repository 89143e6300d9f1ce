#include <stdlib.h>

#include "base/text.h"
#include "demo/probe/print.h"

/* XML has no way to write most control characters or invalid UTF-8, so those are spelled out. */
void print_between(FILE *stream, const char *before, const char *text, const char *after)
{
    size_t size = strlen(text) * LONGEST_ESCAPE + 1;
    char *buffer = malloc(size);
    if (!buffer)
        abort();
    struct text visible = text_over(buffer, size);
    text_add_visible(&visible, text);
    fputs(before, stream);
    for (const char *at = buffer; *at; at++)
        if (strchr("<>&\"", *at))
            fprintf(stream, "&#%d;", *at);
        else
            fputc(*at, stream);
    fputs(after, stream);
    free(buffer);
}
