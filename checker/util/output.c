#include "util/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "load/locations.h"

enum { LINE_SIZE = 4096 };

void say(const char *format, ...)
{
    char plain[LINE_SIZE], buffer[4 * LINE_SIZE + 16];
    struct text line = TEXT_OVER(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plain, sizeof plain, format, arguments);
    va_end(arguments);
    text_add(&line, "agentguard: ");
    text_add_visible(&line, plain);
    text_add_char(&line, '\n');
    print_to_stderr(line.data, line.length);
}

void print_visible(FILE *stream, const char *string)
{
    size_t size = strlen(string) * LONGEST_ESCAPE + 1;
    char *buffer = malloc(size);
    if (!buffer)
        abort();
    struct text text = text_over(buffer, size);
    text_add_visible(&text, string);
    fputs(buffer, stream);
    free(buffer);
}

struct json json_document_on(FILE *stream)
{
    struct json json = {.stream = stream};
    json_begin_document(&json);
    return json;
}

bool use_colour(FILE *stream)
{
    const char *terminal = variable("TERM");
    return isatty(stream == stderr ? STDERR_FILENO : fileno(stream)) && !variable("NO_COLOR") &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}
