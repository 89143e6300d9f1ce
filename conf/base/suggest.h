/* "Did you mean" for keys, profiles, variables, commands and options. */
#pragma once

#include "base/text.h"

/* The known word within a typing slip or two of `word`, or NULL. */
const char *nearest_word(const char *word, const char *const *known, size_t count);

/* "did you mean 'X'?", or "expected one of: A, B". */
void text_add_suggestion(struct text *text, const char *word, const char *const *known,
                         size_t count);
