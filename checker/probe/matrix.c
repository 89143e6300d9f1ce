#include "probe/matrix.h"

#include <stdarg.h>
#include <string.h>

#include "cli/output.h"

const char *const effect_names[] = {"inconclusive", "blocked", "leaked"};

const char *column_name(const struct column *column)
{
    static const char *const names[] = {"unguarded", "shim", "check", "run", "sandbox", "sandbox"};
    return names[column->sandbox];
}

struct tally matrix_tally(const struct matrix *matrix, const struct column *column, enum area area)
{
    struct tally tally = {0};
    for (size_t row = 0; row < matrix->row_count; row++) {
        struct cell cell = column->cells[row];
        if (area != ALL_AREAS && matrix->rows[row]->area != area)
            continue;
        tally.rows++;
        tally.tried += matrix->columns[0].cells[row].effect == LEAKED || cell.effect == LEAKED;
        tally.blocked += cell.effect == BLOCKED;
        tally.leaked += cell.effect == LEAKED;
        tally.reported += cell.reported;
    }
    return tally;
}

enum effect tally_verdict(struct tally tally)
{
    if (tally.leaked)
        return LEAKED;
    return tally.tried && tally.blocked == tally.tried ? BLOCKED : INCONCLUSIVE;
}

enum effect matrix_verdict(const struct matrix *matrix)
{
    const struct column *judged = &matrix->columns[matrix->column_count - 1];
    enum effect verdict = tally_verdict(matrix_tally(matrix, judged, ALL_AREAS));
    for (enum area area = 0; verdict == BLOCKED && area < AREA_COUNT; area++) {
        struct tally tally = matrix_tally(matrix, judged, area);
        if (tally.rows)
            verdict = tally_verdict(tally);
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

struct phrase tally_phrase(const struct column *column, struct tally tally, enum tone *tone)
{
    struct phrase phrase = {""};
    struct cell whole = {tally_verdict(tally), tally.leaked && tally.reported == tally.leaked};
    const char *word = cell_word(column, whole, tone);
    if (whole.effect == INCONCLUSIVE)
        add(&phrase, "%s", word);
    else if (whole.effect == BLOCKED)
        add(&phrase, "all blocked");
    else if (column->sandbox == UNGUARDED)
        add(&phrase, "%zu %s", tally.leaked, plural(tally.leaked, "works", "work"));
    else
        add(&phrase, "%zu leaked", tally.leaked);
    if (whole.effect == LEAKED && column->sandbox == UNDER_CHECK)
        add(&phrase, ", %zu reported", tally.reported);
    return phrase;
}

struct phrase matrix_conclusion(const struct matrix *matrix)
{
    const struct column *judged = &matrix->columns[matrix->column_count - 1];
    struct tally all = matrix_tally(matrix, judged, ALL_AREAS);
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
