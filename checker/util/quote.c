#include "util/quote.h"

static const char inner_quote[] = "'\\''";

bool needs_shell_quotes(const char *word)
{
    return !word[0] || strpbrk(word, " \t\n\"'\\$`&|;<>()*?[]{}#~!");
}

void text_add_shell_word(struct text *text, const char *word)
{
    const char *outer_quote = needs_shell_quotes(word) ? "'" : "";
    text_add(text, outer_quote);
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        text_add_bytes(text, word, (size_t)(quote - word));
        text_add(text, inner_quote);
    }
    text_add(text, word);
    text_add(text, outer_quote);
}

const char *shell_word(struct arena *arena, const char *word)
{
    size_t size = strlen(word) * strlen(inner_quote) + sizeof "''";
    struct text quoted = text_over(arena_take(arena, size), size);
    text_add_shell_word(&quoted, word);
    return quoted.data;
}
