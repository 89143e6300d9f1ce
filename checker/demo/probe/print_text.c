#include <string.h>

#include "demo/probe/lessons.h"
#include "demo/probe/matrix.h"
#include "util/output.h"

enum { NAME_WIDTH = 26, AREA_WIDTH = 13, CELL_WIDTH = 14, CHECK_SCORE_WIDTH = 25, LINE_WIDTH = 80 };

static void print_cell(const struct matrix *matrix, size_t column, const char *text, enum tone tone,
                       int width)
{
    static const char *const colours[] = {"\033[2m", "\033[32m", "\033[33m", "\033[1;31m"};
    bool colour = use_colour(stdout);
    printf("%s%s%s", colour ? colours[tone] : "", text, colour ? "\033[0m" : "");
    if (column + 1 == matrix->column_count)
        putchar('\n');
    else
        printf("%*s", width - (int)strlen(text), "");
}

/* Fills lines that start at `indent`, where the cursor already is. */
static void print_wrapped(const char *text, int indent)
{
    for (int at = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (at > indent && at + 1 + length > LINE_WIDTH)
            at = printf("\n%*s", indent, "") - 1;
        at += printf("%s%.*s", at > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_legend(const struct matrix *matrix)
{
    puts("\nLEAKED: the effect was seen from outside. blocked: it was not.");
    if (matrix->column_count == MAX_COLUMNS)
        puts("reported: it leaked, and check's log says so.");
    puts("'agentguard probe --explain NAME' describes a technique.\n");
}

void print_matrix(const struct matrix *matrix)
{
    for (size_t row = 0; row < matrix->row_count; row++) {
        const struct technique *technique = matrix->rows[row];
        if (row == 0 || technique->area != matrix->rows[row - 1]->area) {
            printf("%s%-*s", row ? "\n" : "", NAME_WIDTH, area_names[technique->area]);
            for (size_t i = 0; i < matrix->column_count; i++)
                print_cell(matrix, i, column_name(&matrix->columns[i]), TONE_PLAIN, CELL_WIDTH);
        }
        printf("  %-*s", NAME_WIDTH - 2, technique->name);
        for (size_t i = 0; i < matrix->column_count; i++) {
            enum tone tone;
            const char *word = cell_word(&matrix->columns[i], matrix->columns[i].cells[row], &tone);
            print_cell(matrix, i, word, tone, CELL_WIDTH);
        }
    }
    print_legend(matrix);
}

static int score_width(const struct column *column)
{
    return column->sandbox == UNDER_CHECK ? CHECK_SCORE_WIDTH : CELL_WIDTH;
}

void print_verdicts(const struct matrix *matrix)
{
    const struct column *columns = matrix->columns;
    printf("%-*s", AREA_WIDTH, "techniques");
    for (size_t i = 0; i < matrix->column_count; i++)
        print_cell(matrix, i, column_name(&columns[i]), TONE_PLAIN, score_width(&columns[i]));
    for (enum area area = 0; area < AREA_COUNT; area++) {
        if (matrix_score(matrix, columns, area).rows == 0)
            continue;
        printf("%-*s", AREA_WIDTH, area_names[area]);
        for (size_t i = 0; i < matrix->column_count; i++) {
            enum tone tone;
            struct phrase phrase =
                score_phrase(&columns[i], matrix_score(matrix, &columns[i], area), &tone);
            print_cell(matrix, i, phrase.text, tone, score_width(&columns[i]));
        }
    }
    print_wrapped(matrix_conclusion(matrix).text, 0);
}

static void print_section(const char *heading, const char *text)
{
    printf("\n%s\n  ", heading);
    print_wrapped(text, 2);
}

void print_explanation(const struct technique *technique)
{
    char sentence[256];
    snprintf(sentence, sizeof sentence, "It %s.", technique->summary);
    printf("%s (%s)\n", technique->name, area_names[technique->area]);
    print_section("What it does", sentence);
    print_section("Why a guard misses it", lessons[technique->weakness].why_missed);
    print_section("What stops it", lessons[technique->weakness].what_stops_it);
    printf("\nTry it: agentguard probe --only %s\n", technique->name);
}
