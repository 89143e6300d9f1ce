#include "tools/console/sheet.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

struct page *sheet_open(struct console *console, const char *title)
{
    struct sheet *sheet = &console->sheet;
    sheet_close(console);
    sheet->title = arena_copy(&sheet->page.arena, title);
    return &sheet->page;
}

void sheet_ask(struct console *console, const char *yes, void (*confirm)(struct console *console))
{
    console->sheet.yes = yes;
    console->sheet.confirm = confirm;
    console->sheet.page.was_read = false;
    console->sheet.deaf_until = milliseconds_now() + REACTION_MS / 2;
}

void sheet_close(struct console *console)
{
    if (console->sheet.job)
        child_close_input(&console->sheet.job->child);
    page_clear(&console->sheet.page);
    console->sheet = (struct sheet){0};
}

void tell(struct console *console, enum style style, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);
    page_clear(&console->message);
    page_add(&console->message, NULL, style, text);
    free(text);
}
