/* Writing a word as a shell would need it. It still has to be made visible for a terminal. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

bool needs_shell_quotes(const char *word);
void text_add_shell_word(struct text *text, const char *word);
const char *shell_word(struct arena *arena, const char *word);

/* The words of a list that ends with NULL, with a space between each two. */
const char *shell_line(struct arena *arena, char *const *words);

/* The way back: a line's first word without its quotes. Nothing is expanded. */
const char *first_shell_word(struct arena *arena, const char *line);
