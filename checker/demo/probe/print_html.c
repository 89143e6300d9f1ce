/* One self-contained page, with no script. */
#include <sys/utsname.h>

#include "demo/probe/lessons.h"
#include "demo/probe/matrix.h"

static const char head[] =
    "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';"
    "style-src 'unsafe-inline'\">\n<title>agentguard probe</title>\n<style>\n"
    ":root{color-scheme:light dark;--dim:#59636e;--line:#d8dee4;--good:#116329;"
    "--warning:#7d4e00;--bad:#b3121f}\n"
    "@media(prefers-color-scheme:dark){:root{--dim:#9aa4af;--line:#363c44;--good:#56d364;"
    "--warning:#e3b341;--bad:#ff7b72}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem}\n"
    "h1{font-size:1.5rem}h2{font-size:1.15rem;margin:2rem 0 .3rem}\n"
    "section{overflow-x:auto}table{border-collapse:collapse;width:100%}\n"
    "th,td{text-align:left;vertical-align:top;padding:.35rem .6rem;"
    "border-bottom:1px solid var(--line)}\n"
    "td{white-space:nowrap}.matrix td{width:5.5rem}tbody th{font-weight:400}\n"
    "summary{cursor:pointer}summary span{display:block;margin-left:1rem;font-size:.9em}\n"
    "details p{margin:.5rem 1rem}p code{overflow-wrap:anywhere}\n"
    ".plain{color:var(--dim)}.good{color:var(--good)}\n"
    ".warning{color:var(--warning);background:#d4a72c22}\n"
    ".bad{color:var(--bad);background:#f8514922;font-weight:600}\n"
    "</style>\n<h1>agentguard probe</h1>\n";

static const char legend[] =
    "<p class=plain>Each technique is judged from outside, by its effect on a canary. "
    "<b>LEAKED</b>: the effect was seen. <b>reported</b>: it was seen, and check's log says so. "
    "<b>blocked</b>: it was not seen, though the same technique works unguarded and the sandbox "
    "passed an allowed action. <b>inconclusive</b>: one of those two failed. "
    "Open a row to read more.</p>\n";

static const char *const tone_classes[] = {"plain", "good", "warning", "bad"};

static void print_escaped(FILE *page, const char *text)
{
    for (; *text; text++)
        if (*text == '<' || *text == '>' || *text == '&')
            fprintf(page, "&#%d;", *text);
        else
            fputc(*text, page);
}

static void print_between(FILE *page, const char *before, const char *text, const char *after)
{
    fputs(before, page);
    print_escaped(page, text);
    fputs(after, page);
}

static void open_table(FILE *page, const struct matrix *matrix, const char *class,
                       const char *corner)
{
    fprintf(page, "<section><table class=%s><thead><tr><th>%s", class, corner);
    for (size_t i = 0; i < matrix->column_count; i++)
        fprintf(page, "<th>%s", column_name(&matrix->columns[i]));
    fputs("<tbody>\n", page);
}

static void print_area_verdict(FILE *page, const struct matrix *matrix, enum area area)
{
    fprintf(page, "<tr><th><a href=#%s>%s</a>", area_names[area], area_names[area]);
    for (size_t i = 0; i < matrix->column_count; i++) {
        const struct column *column = &matrix->columns[i];
        enum tone tone;
        struct phrase phrase = score_phrase(column, matrix_score(matrix, column, area), &tone);
        fprintf(page, "<td class=%s>%s", tone_classes[tone], phrase.text);
    }
    fputc('\n', page);
}

static void print_row(FILE *page, const struct matrix *matrix, size_t row)
{
    const struct technique *technique = matrix->rows[row];
    const struct lesson *lesson = &lessons[technique->weakness];
    print_between(page, "<tr><th><details><summary><code>", technique->name, "</code>");
    print_between(page, " <span class=plain>", technique->summary, "</span></summary>");
    print_between(page, "<p><b>Why a guard misses it.</b> ", lesson->why_missed, "</p>");
    print_between(page, "<p><b>What stops it.</b> ", lesson->what_stops_it, "</p></details>");
    for (size_t i = 0; i < matrix->column_count; i++) {
        enum tone tone;
        const char *word = cell_word(&matrix->columns[i], matrix->columns[i].cells[row], &tone);
        fprintf(page, "<td class=%s>%s", tone_classes[tone], word);
    }
    fputc('\n', page);
}

static void print_area(FILE *page, const struct matrix *matrix, enum area area)
{
    fprintf(page, "<h2 id=%s>%s</h2>\n", area_names[area], area_names[area]);
    open_table(page, matrix, "matrix", "technique");
    for (size_t row = 0; row < matrix->row_count; row++)
        if (matrix->rows[row]->area == area)
            print_row(page, matrix, row);
    fputs("</table></section>\n", page);
}

void print_matrix_html(FILE *page, const struct matrix *matrix)
{
    struct utsname system;
    fputs(head, page);
    print_between(page, "<p><b>", matrix_conclusion(matrix).text, "</b></p>\n");
    if (matrix->prefix)
        print_between(page, "<p>Sandbox: <code>", matrix->prefix, "</code></p>\n");
    open_table(page, matrix, "verdicts", "verdict");
    for (enum area area = 0; area < AREA_COUNT; area++)
        if (matrix_score(matrix, matrix->columns, area).rows)
            print_area_verdict(page, matrix, area);
    fputs("</table></section>\n", page);
    fputs(legend, page);
    for (enum area area = 0; area < AREA_COUNT; area++)
        if (matrix_score(matrix, matrix->columns, area).rows)
            print_area(page, matrix, area);
    if (uname(&system) == 0)
        print_between(page, "<p class=plain>agentguard " AGENTGUARD_VERSION " on Linux ",
                      system.release, "</p>\n");
}
