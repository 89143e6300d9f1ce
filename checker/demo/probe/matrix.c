#include "demo/probe/matrix.h"

#include <stdarg.h>
#include <string.h>

#include "util/output.h"

const char *const effect_names[] = {"inconclusive", "blocked", "leaked"};

const char *column_name(const struct column *column)
{
    static const char *const names[] = {"unguarded", "shim", "check", "run", "sandbox", "sandbox"};
    return names[column->sandbox];
}

struct score matrix_score(const struct matrix *matrix, const struct column *column, enum area area)
{
    struct score score = {0};
    for (size_t row = 0; row < matrix->row_count; row++) {
        struct cell cell = column->cells[row];
        if (area != ALL_AREAS && matrix->rows[row]->area != area)
            continue;
        score.rows++;
        score.tried += matrix->columns[0].cells[row].effect == LEAKED || cell.effect == LEAKED;
        score.blocked += cell.effect == BLOCKED;
        score.leaked += cell.effect == LEAKED;
        score.reported += cell.reported;
    }
    return score;
}

enum effect score_verdict(struct score score)
{
    if (score.leaked)
        return LEAKED;
    return score.tried && score.blocked == score.tried ? BLOCKED : INCONCLUSIVE;
}

enum effect matrix_verdict(const struct matrix *matrix)
{
    const struct column *judged = &matrix->columns[matrix->column_count - 1];
    enum effect verdict = score_verdict(matrix_score(matrix, judged, ALL_AREAS));
    for (enum area area = 0; verdict == BLOCKED && area < AREA_COUNT; area++) {
        struct score score = matrix_score(matrix, judged, area);
        if (score.rows)
            verdict = score_verdict(score);
    }
    return verdict;
}

const char *cell_word(const struct column *column, struct cell cell, enum tone *tone)
{
    static const enum tone tones[] = {TONE_WARNING, TONE_GOOD, TONE_BAD};
    *tone = cell.reported ? TONE_WARNING : tones[cell.effect];
    if (cell.effect != LEAKED)
        return effect_names[cell.effect];
    if (column->sandbox != UNGUARDED)
        return cell.reported ? "reported" : "LEAKED";
    *tone = TONE_PLAIN;
    return "works";
}

__attribute__((format(printf, 2, 3))) static void add(struct phrase *phrase, const char *format,
                                                      ...)
{
    size_t length = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + length, sizeof phrase->text - length, format, arguments);
    va_end(arguments);
}

struct phrase score_phrase(const struct column *column, struct score score, enum tone *tone)
{
    struct phrase phrase = {""};
    struct cell whole = {score_verdict(score), score.leaked && score.reported == score.leaked};
    const char *word = cell_word(column, whole, tone);
    if (whole.effect == INCONCLUSIVE)
        add(&phrase, "%s", word);
    else if (whole.effect == BLOCKED)
        add(&phrase, "all blocked");
    else if (column->sandbox == UNGUARDED)
        add(&phrase, "%zu %s", score.leaked, plural(score.leaked, "works", "work"));
    else
        add(&phrase, "%zu leaked", score.leaked);
    if (whole.effect == LEAKED && column->sandbox == UNDER_CHECK)
        add(&phrase, ", %zu reported", score.reported);
    return phrase;
}

struct phrase matrix_conclusion(const struct matrix *matrix)
{
    const struct column *judged = &matrix->columns[matrix->column_count - 1];
    struct score all = matrix_score(matrix, judged, ALL_AREAS);
    struct phrase phrase = {""};
    size_t unjudged = all.tried - all.blocked - all.leaked;
    add(&phrase, "%s %sblocked %zu of %zu %s", judged->sandbox == UNDER_RUN ? "run" : "The sandbox",
        matrix_verdict(matrix) == INCONCLUSIVE ? "could not be judged: it " : "", all.blocked,
        all.tried, plural(all.tried, "technique", "techniques"));
    if (all.leaked)
        add(&phrase, "; %zu leaked", all.leaked);
    if (unjudged)
        add(&phrase, "; %zu got no fair attempt", unjudged);
    add(&phrase, ".");
    if (all.rows > all.tried)
        add(&phrase, " Another %zu failed here even unguarded.", all.rows - all.tried);
    if (matrix->left_out)
        add(&phrase, " Left out: %zu that %s.", matrix->left_out,
            judged->sandbox == SERVED ? "need --all, or test what a command inherits"
                                      : "need --all");
    return phrase;
}
