#include "cli/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/sys.h"
#include "engine/text.h"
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
    sys_write_all(STDERR_FILENO, line.data, line.length);
}

static void print_escaped(FILE *stream, const char *string, bool json)
{
    size_t size = strlen(string) * LONGEST_ESCAPE + sizeof "\"\"";
    char *buffer = malloc(size);
    if (!buffer)
        abort();
    struct text text = text_over(buffer, size);
    if (json)
        text_add_json(&text, string);
    else
        text_add_visible(&text, string);
    fputs(buffer, stream);
    free(buffer);
}

void print_visible(FILE *stream, const char *string)
{
    print_escaped(stream, string, false);
}

void print_json(FILE *stream, const char *string)
{
    if (string)
        print_escaped(stream, string, true);
    else
        fputs("null", stream);
}

void print_json_field(FILE *stream, const char *key, const char *string)
{
    fprintf(stream, ",\"%s\":", key);
    print_json(stream, string);
}

bool use_colour(FILE *stream)
{
    const char *terminal = variable("TERM");
    return isatty(fileno(stream)) && !variable("NO_COLOR") &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}
