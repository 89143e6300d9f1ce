#include <stdarg.h>
#include <stdio.h>

#include "engine/sys.h"
#include "load/loader.h"
#include "load/suggest.h"

enum { MAX_ERRORS = 20, CAUSE_SIZE = 768 };

void text_add_complaint(struct text *text, const struct complaint *complaint)
{
    text_add_visible(text, complaint->source);
    if (complaint->line) {
        text_add_char(text, ':');
        text_add_number(text, complaint->line, 1);
    }
    text_add(text, complaint->severity == SEVERITY_WARNING ? ": warning: " : ": ");
    text_add_visible(text, complaint->cause);
}

static void print_error(const struct complaint *complaint)
{
    char buffer[2 * CAUSE_SIZE];
    struct text line = text_over(buffer, sizeof buffer - 1);
    text_add(&line, "agentguard: ");
    text_add_complaint(&line, complaint);
    buffer[line.length] = '\n';
    sys_write_all(2, buffer, line.length + 1);
}

void complain(struct loader *loader, enum severity severity, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    if (loader->given_up)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    struct complaint complaint = {severity, loader->source, loader->line, cause};
    if (loader->options->complain)
        loader->options->complain(loader->options->context, &complaint);
    else if (severity == SEVERITY_ERROR)
        print_error(&complaint);
    if (severity == SEVERITY_ERROR && ++loader->errors == MAX_ERRORS) {
        complain(loader, SEVERITY_ERROR, "too many errors; the rest was not examined");
        loader->given_up = true;
    }
}

void complain_unknown(struct loader *loader, const char *what, const char *word,
                      const char *const *known, size_t count)
{
    char buffer[CAUSE_SIZE / 2];
    struct text hint = TEXT_OVER(buffer);
    text_add_suggestion(&hint, word, known, count);
    complain(loader, SEVERITY_ERROR, "unknown %s '%.80s'; %s", what, word, buffer);
}
