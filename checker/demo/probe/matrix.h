/* The probe's findings: techniques by sandboxes, and the verdicts that follow from them. */
#pragma once

#include <stdio.h>

#include "demo/probe/technique.h"

enum sandbox { UNGUARDED, UNDER_SHIM, UNDER_CHECK, UNDER_RUN, WRAPPED, SERVED };

enum effect { INCONCLUSIVE, BLOCKED, LEAKED };

struct cell {
    enum effect effect;
    bool reported; /* a leak that `check` logged */
};

struct column {
    enum sandbox sandbox;
    struct cell *cells; /* one for each row */
};

enum { MAX_COLUMNS = 4 };

/* The first column is the control, and the last is the sandbox on trial. */
struct matrix {
    const struct technique **rows;
    size_t row_count;
    size_t left_out; /* techniques that do not apply to this sandbox */
    struct column columns[MAX_COLUMNS];
    size_t column_count;
    const char *prefix; /* of --wrap */
};

/* Counts for a column. `tried` leaves out the techniques whose control failed. */
struct score {
    size_t rows, tried, blocked, leaked, reported;
};

#define ALL_AREAS AREA_COUNT
struct score matrix_score(const struct matrix *matrix, const struct column *column, enum area area);
enum effect score_verdict(struct score score);

/* The verdict on the last column, over all areas. */
enum effect matrix_verdict(const struct matrix *matrix);

extern const char *const effect_names[3];
const char *column_name(const struct column *column);

/* The words that the text and the page share. */
struct phrase {
    char text[256];
};
enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD };
const char *cell_word(const struct column *column, struct cell cell, enum tone *tone);
struct phrase score_phrase(const struct column *column, struct score score, enum tone *tone);
struct phrase matrix_conclusion(const struct matrix *matrix);

void print_matrix(const struct matrix *matrix);
void print_verdicts(const struct matrix *matrix);
void print_matrix_json(const struct matrix *matrix);
void print_matrix_html(FILE *page, const struct matrix *matrix);
void print_explanation(const struct technique *technique);
void print_explanation_json(const struct technique *technique);
