/* The words that the terminal, the page and the JUnit report share. */
#pragma once

#include "demo/probe/matrix.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD };

struct phrase {
    const char *text;
    enum tone tone;
};

struct phrase cell_phrase(const struct column *column, struct cell cell);
struct phrase area_phrase(const struct matrix *matrix, const struct column *column, enum area area);
const char *column_conclusion(const struct matrix *matrix, const struct column *column);

/* What was tested, and on what. Ends with an empty row. */
struct fact {
    const char *label, *text;
};
const struct fact *list_facts(const struct matrix *matrix);
