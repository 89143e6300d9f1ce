#include "journal/clerk/command_line.h"

#include "base/text.h"
#include "path/glob.h"
#include "policy/programs.h"
#include "record/mask.h"
#include "util/quote.h"

enum { COMMAND_WORDS = 16, WORD_SIZE = 2048 };

/* The first place in `text` where a mark of this length matches, or with `last` the last one. */
static const char *find_mark(const char *text, const char *mark, size_t length, bool last)
{
    const char *found = NULL;
    for (size_t left = strlen(text); left >= length && (last || !found); left--, text++)
        if (glob_match(mark, length, text, length))
            found = text;
    return found;
}

/* `wrapper` starts with BEFORE:AFTER. NULL if the script does not have both. */
static const char *unwrap(const char *script, const char *wrapper, struct arena *arena)
{
    size_t before = strcspn(wrapper, ": ");
    const char *start = wrapper[before] == ':' ? find_mark(script, wrapper, before, false) : NULL;
    const char *after = wrapper + before + 1;
    const char *end = start ? find_mark(start + before, after, strcspn(after, " "), true) : NULL;
    if (!end)
        return NULL;
    char *copy = arena_copy(arena, start), *command = copy + before;
    copy[end - start] = '\0';
    bool is_evaluated =
        before >= strlen("eval ") && starts_with(command - strlen("eval "), "eval ");
    return is_evaluated ? first_shell_word(arena, command) : command;
}

static const char *wrapped_command(const struct policy *policy, char *const *argv,
                                   struct arena *arena)
{
    if (!argv[0] || !argv[1] || !program_in_role(policy, argv[0], ROLE_SHELL))
        return NULL;
    while (argv[1])
        argv++;
    const char *command = NULL, *space = names_in_role(policy, ROLE_WRAPPER);
    while (!command && (space = strchr(space, ' ')))
        command = unwrap(*argv, ++space, arena);
    return command;
}

static char *masked(const char *word, const char *previous, struct arena *arena)
{
    struct text text = text_over(arena_take(arena, WORD_SIZE), WORD_SIZE);
    text_add_masked(&text, word, previous);
    return text.data;
}

const char *describe_command(const struct policy *policy, char *const *argv, struct arena *arena)
{
    const char *command = wrapped_command(policy, argv, arena);
    if (command && *command)
        return masked(command, NULL, arena);
    char *words[COMMAND_WORDS + 1] = {0};
    for (size_t i = 0; i < COMMAND_WORDS && argv[i]; i++)
        words[i] = masked(argv[i], i ? argv[i - 1] : NULL, arena);
    return shell_line(arena, words);
}
