#include "demo/probe/baseline.h"

#include <yajl/yajl_tree.h>

#include "base/sys.h"
#include "base/text.h"
#include "util/format.h"
#include "util/output.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* yajl frees a tree by recursion, so the number of brackets is bounded too. */
enum { LARGEST_BASELINE = 4 * 1024 * 1024, MOST_BRACKETS = 10000 };

static yajl_val member(yajl_val object, const char *key, yajl_type type)
{
    return yajl_tree_get(object, (const char *[]){key, NULL}, type);
}

static const char *string_member(yajl_val object, const char *key)
{
    yajl_val value = member(object, key, yajl_t_string);
    return value ? value->u.string : NULL;
}

static bool names_judged_column(const char *key)
{
    return strcmp(key, "unguarded") != 0 && strcmp(key, "shim") != 0 && strcmp(key, "check") != 0;
}

/* The column of the same name. A baseline of one sandbox holds for any. */
static const char *column_for(yajl_val verdicts, const char *name)
{
    const char *only = NULL;
    size_t count = 0;
    if (member(verdicts, name, yajl_t_any))
        return name;
    for (size_t i = 0; i < verdicts->u.object.len; i++)
        if (names_judged_column(verdicts->u.object.keys[i])) {
            only = verdicts->u.object.keys[i];
            count++;
        }
    return count == 1 ? only : NULL;
}

/* These return NULL, or the mistake. A technique that is not being tried is passed over. */
static const char *take_row(struct matrix *matrix, struct column *column, const char *key,
                            yajl_val entry)
{
    const char *name = string_member(entry, "name"), *word = string_member(entry, key);
    enum effect effect = 0;
    if (!name)
        return "a technique has no \"name\"";
    while (word && effect < EFFECT_COUNT && strcmp(word, effect_names[effect]) != 0)
        effect++;
    if (!word || effect == EFFECT_COUNT)
        return arena_format(matrix->arena,
                            "%s: \"%s\" must be \"blocked\", \"leaked\" or \"inconclusive\"", name,
                            key);
    for (size_t row = 0; row < matrix->row_count; row++)
        if (strcmp(matrix->rows[row]->name, name) == 0)
            column->cells[row] = (struct cell){.in_baseline = true, .before = effect};
    return NULL;
}

static const char *take_document(struct matrix *matrix, yajl_val document)
{
    yajl_val version = member(document, "v", yajl_t_number);
    yajl_val verdicts = member(document, "verdicts", yajl_t_object);
    yajl_val techniques = member(document, "techniques", yajl_t_array);
    const char *mistake = NULL;
    if (!version || !verdicts || !techniques)
        return "it is not what 'agentguard probe --save' writes";
    if (strcmp(version->u.number.r, "1") != 0)
        return "its format is not version 1";
    for (size_t i = 0; i < matrix->column_count && !mistake; i++) {
        struct column *column = &matrix->columns[i];
        if (!is_judged(column))
            continue;
        const char *key = column_for(verdicts, column->name);
        if (!key)
            return arena_format(matrix->arena, "it has no column '%s'; choose one with --name",
                                column->name);
        for (size_t j = 0; j < techniques->u.array.len && !mistake; j++)
            mistake = take_row(matrix, column, key, techniques->u.array.values[j]);
    }
    return mistake;
}

static const char *take_text(struct matrix *matrix, const char *text)
{
    char error[256] = "";
    size_t brackets = 0;
    for (const char *at = text; (at = strpbrk(at, "[{")); at++)
        brackets++;
    if (brackets > MOST_BRACKETS)
        return "it has more than 10000 objects and arrays";
    yajl_val document = yajl_tree_parse(text, error, sizeof error);
    if (!document)
        return arena_format(matrix->arena, "it is not JSON: %.*s", (int)strcspn(error, "\n"),
                            error);
    const char *mistake = take_document(matrix, document);
    yajl_tree_free(document);
    return mistake;
}

bool baseline_load(struct matrix *matrix, const char *path)
{
    char *text = arena_take(matrix->arena, LARGEST_BASELINE + 2);
    long length = sys_read_file(path, text, LARGEST_BASELINE + 2);
    const char *mistake = length < 0                  ? strerror((int)-length)
                          : length > LARGEST_BASELINE ? "it is larger than 4 MiB"
                                                      : NULL;
    if (!mistake)
        mistake = take_text(
            matrix, text + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    if (mistake)
        say("cannot use the baseline %s: %s", path, mistake);
    matrix->conditions.baseline = path;
    return !mistake;
}
