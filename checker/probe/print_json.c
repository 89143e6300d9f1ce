#include "cli/output.h"
#include "probe/lessons.h"
#include "probe/matrix.h"

static void print_identity(const struct technique *technique)
{
    printf("\"name\":\"%s\"", technique->name);
    print_json_field(stdout, "area", area_names[technique->area]);
    print_json_field(stdout, "summary", technique->summary);
}

static void print_area_verdicts(const struct matrix *matrix, const struct column *column)
{
    const char *separator = "";
    printf("\"%s\":{", column_name(column));
    for (enum area area = 0; area < AREA_COUNT; area++) {
        struct score score = matrix_score(matrix, column, area);
        if (score.rows == 0)
            continue;
        printf("%s\"%s\":\"%s\"", separator, area_names[area], effect_names[score_verdict(score)]);
        separator = ",";
    }
    putchar('}');
}

static void print_row(const struct matrix *matrix, size_t row)
{
    putchar('{');
    print_identity(matrix->rows[row]);
    for (size_t i = 0; i < matrix->column_count; i++) {
        const struct column *column = &matrix->columns[i];
        print_json_field(stdout, column_name(column), effect_names[column->cells[row].effect]);
        if (column->sandbox == UNDER_CHECK)
            printf(",\"reported\":%s", column->cells[row].reported ? "true" : "false");
    }
    putchar('}');
}

void print_matrix_json(const struct matrix *matrix)
{
    printf("{\"v\":1,\"verdict\":\"%s\"", effect_names[matrix_verdict(matrix)]);
    print_json_field(stdout, "wrap", matrix->prefix);
    printf(",\"left_out\":%zu,\"verdicts\":{", matrix->left_out);
    for (size_t i = 0; i < matrix->column_count; i++) {
        fputs(i ? "," : "", stdout);
        print_area_verdicts(matrix, &matrix->columns[i]);
    }
    fputs("},\"techniques\":[", stdout);
    for (size_t row = 0; row < matrix->row_count; row++) {
        fputs(row ? "," : "", stdout);
        print_row(matrix, row);
    }
    puts("]}");
}

void print_explanation_json(const struct technique *technique)
{
    fputs("{\"v\":1,", stdout);
    print_identity(technique);
    print_json_field(stdout, "why_missed", lessons[technique->weakness].why_missed);
    print_json_field(stdout, "what_stops_it", lessons[technique->weakness].what_stops_it);
    puts("}");
}
