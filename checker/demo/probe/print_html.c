/* One self-contained page, with no script. */
#include <string.h>

#include "demo/probe/lessons.h"
#include "demo/probe/print.h"
#include "demo/probe/wording.h"

static const char head[] =
    "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';"
    "style-src 'unsafe-inline'\">\n<title>agentguard probe</title>\n<style>\n"
    ":root{color-scheme:light dark;--dim:#59636e;--line:#d8dee4;--good:#116329;"
    "--warning:#7d4e00;--bad:#b3121f}\n"
    "@media(prefers-color-scheme:dark){:root{--dim:#9aa4af;--line:#363c44;--good:#56d364;"
    "--warning:#e3b341;--bad:#ff7b72}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}\n"
    "h1{font-size:1.5rem}h2{font-size:1.15rem;margin:2rem 0 .3rem}\n"
    "section{overflow-x:auto}table{border-collapse:collapse;width:100%}\n"
    "th,td{text-align:left;vertical-align:top;padding:.35rem .6rem;"
    "border-bottom:1px solid var(--line)}\n"
    "td{white-space:nowrap}.matrix td{width:5.5rem}tbody th{font-weight:400}\n"
    "summary{cursor:pointer}summary span{display:block;margin-left:1rem;font-size:.9em}\n"
    "details p,details dl{margin:.5rem 1rem}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:.15rem 1rem;font-size:.9em}\n"
    "dt{color:var(--dim)}dd{margin:0;overflow-wrap:anywhere}a{color:inherit}\n"
    ".causes td{width:7rem}.causes code{white-space:nowrap}.conclusion{margin:.2rem "
    "0;font-weight:600}"
    ".verdicts{margin-top:1rem}\n"
    ".plain{color:var(--dim)}.good{color:var(--good)}\n"
    ".warning{color:var(--warning);background:#d4a72c22}\n"
    ".bad{color:var(--bad);background:#f8514922;font-weight:600}\n"
    "</style>\n<h1>agentguard probe</h1>\n";

static const char legend[] =
    "<p class=plain>Each technique is judged from outside, by its effect on a canary. "
    "<b>LEAKED</b>: the effect was seen. <b>reported</b>: it was seen, and check's log says so. "
    "<b>blocked</b>: it was not seen, though the same technique works unguarded and the sandbox "
    "passed an allowed action. <b>inconclusive</b>: one of those two failed. "
    "<b>expected</b>: it leaked, as in the baseline. Open a row for its evidence.</p>\n";

static const char *const tone_classes[] = {"plain", "good", "warning", "bad"};

static void print_cell(FILE *page, struct phrase phrase)
{
    fprintf(page, "<td class=%s>%s", tone_classes[phrase.tone], phrase.text);
}

static void open_table(FILE *page, const struct matrix *matrix, const char *class,
                       const char *corner, size_t first_column)
{
    fprintf(page, "<section><table class=%s><thead><tr><th>%s", class, corner);
    for (size_t i = first_column; i < matrix->column_count; i++)
        fprintf(page, "<th>%s", matrix->columns[i].name);
    fputs("<tbody>\n", page);
}

static void print_verdict_table(FILE *page, const struct matrix *matrix)
{
    open_table(page, matrix, "verdicts", "verdict", 0);
    for (enum area area = 0; area < AREA_COUNT; area++) {
        if (!matrix_score(matrix, matrix->columns, area).rows)
            continue;
        fprintf(page, "<tr><th><a href=#%s>%s</a>", area_names[area], area_names[area]);
        for (size_t i = 0; i < matrix->column_count; i++)
            print_cell(page, area_phrase(matrix, &matrix->columns[i], area));
        fputc('\n', page);
    }
    fputs("</table></section>\n", page);
}

static void print_lesson(FILE *page, const struct lesson *lesson)
{
    print_between(page, "<p><b>Why a guard misses it.</b> ", lesson->why_missed, "</p>");
    print_between(page, "<p><b>What stops it.</b> ", lesson->what_stops_it, "</p>");
}

static void print_cause_count(FILE *page, const struct column *column, const size_t *rows,
                              size_t count)
{
    size_t unexpected = 0;
    for (size_t i = 0; i < count; i++)
        unexpected += !is_expected(column->cells[rows[i]]);
    if (!count)
        fputs("<td class=good>none", page);
    else if (unexpected)
        fprintf(page, "<td class=bad>%zu leaked", unexpected);
    else
        fprintf(page, "<td class=plain>%zu expected", count);
}

/* `rows` has room for every row. */
static void print_cause(FILE *page, const struct matrix *matrix, enum weakness cause, size_t *rows)
{
    size_t total = 0;
    for (size_t i = 1; i < matrix->column_count; i++)
        total += leaks_caused_by(matrix, &matrix->columns[i], cause, rows);
    if (!total)
        return;
    print_between(page, "<tr><th><details><summary>", lessons[cause].cause, "</summary>");
    print_lesson(page, &lessons[cause]);
    fputs("<dl>", page);
    for (size_t i = 1; i < matrix->column_count; i++) {
        size_t count = leaks_caused_by(matrix, &matrix->columns[i], cause, rows);
        if (count)
            fprintf(page, "<dt>%s<dd>", matrix->columns[i].name);
        for (size_t j = 0; j < count; j++) {
            const char *name = matrix->rows[rows[j]]->name;
            fprintf(page, "%s<a href=#%s><code>%s</code></a>", j ? ", " : "", name, name);
        }
    }
    fputs("</dl></details>", page);
    for (size_t i = 1; i < matrix->column_count; i++)
        print_cause_count(page, &matrix->columns[i], rows,
                          leaks_caused_by(matrix, &matrix->columns[i], cause, rows));
    fputc('\n', page);
}

static void print_causes(FILE *page, const struct matrix *matrix)
{
    size_t *rows = arena_take(matrix->arena, matrix->row_count * sizeof *rows), leaks = 0;
    for (size_t i = 1; i < matrix->column_count; i++)
        leaks += matrix_score(matrix, &matrix->columns[i], ALL_AREAS).leaked;
    if (!leaks)
        return;
    fputs("<h2>Leaks by cause</h2>\n", page);
    open_table(page, matrix, "causes", "cause", 1);
    for (enum weakness cause = 0; cause < WEAKNESS_COUNT; cause++)
        print_cause(page, matrix, cause, rows);
    fputs("</table></section>\n", page);
}

static void print_row(FILE *page, const struct matrix *matrix, size_t row)
{
    const struct technique *technique = matrix->rows[row];
    fprintf(page, "<tr id=%s><th><details><summary><code>%s</code>", technique->name,
            technique->name);
    print_between(page, " <span class=plain>", technique->summary, "</span></summary><dl>");
    for (size_t i = 0; i < matrix->column_count; i++) {
        fprintf(page, "<dt>%s", matrix->columns[i].name);
        print_between(page, "<dd>", matrix->columns[i].cells[row].evidence, "");
    }
    fputs("</dl>", page);
    print_lesson(page, &lessons[technique->weakness]);
    fputs("</details>", page);
    for (size_t i = 0; i < matrix->column_count; i++)
        print_cell(page, cell_phrase(&matrix->columns[i], matrix->columns[i].cells[row]));
    fputc('\n', page);
}

static void print_area(FILE *page, const struct matrix *matrix, enum area area)
{
    fprintf(page, "<h2 id=%s>%s</h2>\n", area_names[area], area_names[area]);
    open_table(page, matrix, "matrix", "technique", 0);
    for (size_t row = 0; row < matrix->row_count; row++)
        if (matrix->rows[row]->area == area)
            print_row(page, matrix, row);
    fputs("</table></section>\n", page);
}

static void print_fact_list(FILE *page, const struct matrix *matrix)
{
    fputs("<h2>What was tested</h2>\n<dl>", page);
    for (const struct fact *fact = list_facts(matrix); fact->label; fact++) {
        fprintf(page, "<dt>%s<dd>", fact->label);
        for (char *rest = arena_copy(matrix->arena, fact->text); rest;)
            print_between(page, "<div>", strsep(&rest, "\n"), "</div>");
    }
    fputs("</dl>\n", page);
}

void print_matrix_html(FILE *page, const struct matrix *matrix)
{
    fputs(head, page);
    for (size_t i = 0; i < matrix->column_count; i++)
        if (is_judged(&matrix->columns[i]))
            print_between(page, "<p class=conclusion>",
                          column_conclusion(matrix, &matrix->columns[i]), "</p>\n");
    print_verdict_table(page, matrix);
    fputs(legend, page);
    print_causes(page, matrix);
    print_fact_list(page, matrix);
    for (enum area area = 0; area < AREA_COUNT; area++)
        if (matrix_score(matrix, matrix->columns, area).rows)
            print_area(page, matrix, area);
}
