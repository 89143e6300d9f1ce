#include <stdlib.h>
#include <string.h>

#include "demo/probe/print.h"
#include "util/output.h"

/* XML has no way to write most control characters or invalid UTF-8, so those are spelled out. */
void print_between(FILE *stream, const char *before, const char *text, const char *after)
{
    char *buffer = NULL;
    size_t length;
    FILE *visible = open_memstream(&buffer, &length);
    if (visible)
        print_visible(visible, text);
    if (!visible || fclose(visible) != 0)
        abort();
    fputs(before, stream);
    for (const char *at = buffer; *at; at++)
        if (strchr("<>&\"", *at))
            fprintf(stream, "&#%d;", *at);
        else
            fputc(*at, stream);
    fputs(after, stream);
    free(buffer);
}
