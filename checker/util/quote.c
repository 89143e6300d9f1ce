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

const char *shell_line(struct arena *arena, char *const *words)
{
    size_t size = 1;
    for (size_t i = 0; words[i]; i++)
        size += strlen(words[i]) * strlen(inner_quote) + sizeof "''";
    struct text line = text_over(arena_take(arena, size), size);
    for (size_t i = 0; words[i]; i++) {
        text_add(&line, i ? " " : "");
        text_add_shell_word(&line, words[i]);
    }
    return line.data;
}

const char *first_shell_word(struct arena *arena, const char *line)
{
    char *word = arena_take(arena, strlen(line) + 1), *end = word, quote = '\0';
    for (; *line && (quote || *line != ' '); line++) {
        if (*line == '\\' && line[1] && (!quote || (quote == '"' && strchr("\"\\$`", line[1]))))
            *end++ = *++line;
        else if (*line == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *line))
            quote = *line;
        else
            *end++ = *line;
    }
    return word;
}
