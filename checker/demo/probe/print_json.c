#include "demo/probe/lessons.h"
#include "demo/probe/matrix.h"
#include "util/output.h"

static void write_identity(struct json *json, const struct technique *technique)
{
    json_string(json, "name", technique->name);
    json_string(json, "area", area_names[technique->area]);
    json_string(json, "summary", technique->summary);
}

static void write_area_verdicts(struct json *json, const struct matrix *matrix,
                                const struct column *column)
{
    json_begin_object(json, column_name(column));
    for (enum area area = 0; area < AREA_COUNT; area++) {
        struct score score = matrix_score(matrix, column, area);
        if (score.rows > 0)
            json_string(json, area_names[area], effect_names[score_verdict(score)]);
    }
    json_end_object(json);
}

static void write_row(struct json *json, const struct matrix *matrix, size_t row)
{
    json_begin_object(json, NULL);
    write_identity(json, matrix->rows[row]);
    for (size_t i = 0; i < matrix->column_count; i++) {
        const struct column *column = &matrix->columns[i];
        json_string(json, column_name(column), effect_names[column->cells[row].effect]);
        if (column->sandbox == UNDER_CHECK)
            json_boolean(json, "reported", column->cells[row].reported);
    }
    json_end_object(json);
}

void print_matrix_json(const struct matrix *matrix)
{
    struct json json = json_document_on(stdout);
    json_string(&json, "verdict", effect_names[matrix_verdict(matrix)]);
    json_string(&json, "wrap", matrix->prefix);
    json_count(&json, "left_out", matrix->left_out);
    json_begin_object(&json, "verdicts");
    for (size_t i = 0; i < matrix->column_count; i++)
        write_area_verdicts(&json, matrix, &matrix->columns[i]);
    json_end_object(&json);
    json_begin_array(&json, "techniques");
    for (size_t row = 0; row < matrix->row_count; row++)
        write_row(&json, matrix, row);
    json_end_array(&json);
    json_end_document(&json);
}

void print_explanation_json(const struct technique *technique)
{
    struct json json = json_document_on(stdout);
    write_identity(&json, technique);
    json_string(&json, "why_missed", lessons[technique->weakness].why_missed);
    json_string(&json, "what_stops_it", lessons[technique->weakness].what_stops_it);
    json_end_document(&json);
}
