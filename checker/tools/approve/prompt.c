#include "tools/approve/prompt.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/approve/rows.h"
#include "util/output.h"

enum { LABEL_WIDTH = 13, NARROWEST = 20 };

static size_t row_width(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col < LABEL_WIDTH + NARROWEST)
        return SIZE_MAX;
    return (size_t)size.ws_col - LABEL_WIDTH - 1;
}

/* Folds the row itself. Were that left to the terminal, padding could pass for another row. */
static void print_row(const struct question_row *row)
{
    size_t width = row_width();
    bool is_bold = row->is_stressed && use_colour(stdout);
    printf("%s  %-*s", is_bold ? "\033[1m" : "", LABEL_WIDTH - 2, row->label);
    for (const char *rest = row->text; *rest;) {
        size_t length = strnlen(rest, width);
        while ((rest[length] & 0xc0) == 0x80)
            length--;
        printf("%.*s", (int)length, rest);
        rest += length;
        if (*rest)
            printf("\n%*s", LABEL_WIDTH, "| ");
    }
    puts(is_bold ? "\033[0m" : "");
}

void prompt_show(json_object *question, unsigned id)
{
    struct arena arena = {0};
    printf("\nQuestion %u, from run ", id);
    print_visible(stdout, json_tree_field(question, "run"));
    putchar('\n');
    for (const struct question_row *row = question_rows(question, &arena); row; row = row->next)
        print_row(row);
    arena_free(&arena);
}

const char *prompt_directory(json_object *question)
{
    return json_tree_field(question, "directory");
}

void prompt_invite(const char *directory)
{
    printf("Allow? [o]nce, for this [r]un, %s[a]lways, [n]o: ",
           directory[0] ? "for the [d]irectory, " : "");
}
