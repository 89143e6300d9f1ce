#include "util/say.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/visible.h"
#include "util/stderr_queue.h"

enum { LINE_SIZE = 4096 };

static void (*also_told)(const char *words);

void say_also_to(void (*listener)(const char *words))
{
    also_told = listener;
}

void say(const char *format, ...)
{
    char plain[LINE_SIZE], buffer[4 * LINE_SIZE + 16];
    struct text line = TEXT_OVER(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plain, sizeof plain, format, arguments);
    va_end(arguments);
    if (also_told)
        also_told(plain);
    text_add(&line, "agentguard: ");
    text_add_visible(&line, plain);
    text_add_char(&line, '\n');
    print_to_stderr(line.data, line.length);
}
