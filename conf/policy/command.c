#include "policy/command.h"

#include "base/text.h"
#include "path/glob.h"

static bool word_matches(const char *word, const char *text)
{
    return glob_match(word, strcspn(word, " "), text, strlen(text));
}

static const char *next_word(const char *word)
{
    word += strcspn(word, " ");
    return word + strspn(word, " ");
}

bool command_matches(const char *word, const char *path, char *const *argv)
{
    bool has_name = argv && argv[0];
    if (!word_matches(word, path) && !word_matches(word, last_component(path)) &&
        !(has_name && word_matches(word, last_component(argv[0]))))
        return false;
    word = next_word(word);
    for (size_t i = 1; has_name && *word && argv[i]; i++)
        if (word_matches(word, argv[i]))
            word = next_word(word);
    return !*word;
}
