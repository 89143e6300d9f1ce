#include "base/suggest.h"

enum { LONGEST_WORD = 48 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return (a | 0x20) == (b | 0x20);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

const char *nearest_word(const char *word, const char *const *known, size_t count)
{
    const char *nearest = NULL;
    size_t least = strlen(word) < 4 ? 2 : 3;
    for (size_t i = 0; i < count; i++) {
        bool longer_form = strlen(known[i]) > 2 && starts_with(word, known[i]);
        size_t distance = smaller(edit_distance(word, known[i]), longer_form ? 2 : SIZE_MAX);
        if (distance < least) {
            least = distance;
            nearest = known[i];
        }
    }
    return nearest;
}

void text_add_suggestion(struct text *text, const char *word, const char *const *known,
                         size_t count)
{
    const char *nearest = nearest_word(word, known, count);
    if (nearest) {
        text_add(text, "did you mean '");
        text_add(text, nearest);
        text_add(text, "'?");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        text_add(text, i == 0 ? "expected one of: " : ", ");
        text_add(text, known[i]);
    }
}
