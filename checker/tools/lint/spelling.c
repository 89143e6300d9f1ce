/* Paths that are valid, but probably do not say what was meant. */
#include <dirent.h>
#include <errno.h>

#include "base/suggest.h"
#include "base/sys.h"
#include "load/locations.h"
#include "tools/lint/checks.h"
#include "tools/lint/compare.h"

/* Each guess at a mistyped name lists a directory, so a huge policy gets only so many. */
enum { GUESSED_RULES = 1024, MOST_SIBLINGS = 1024, SHORT_NAME = 4 };

static bool is_absent(const char *path)
{
    struct stat status;
    int error = sys_stat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
    return error == -ENOENT || error == -ENOTDIR;
}

/* The length of the leading part of a path that exists. */
static size_t present_length(struct lint *lint, const char *path)
{
    char *present = arena_copy(lint->arena, path);
    while (present[0] && is_absent(present))
        *strrchr(present, '/') = '\0';
    return strlen(present);
}

static bool has_pair(const char *text, char open, char close)
{
    const char *start = strchr(text, open);
    return start && strchr(start, close);
}

static bool looks_like_list(const char *text)
{
    return strchr(text, ',') || strstr(text, " /") || strstr(text, " ~/") || strstr(text, ":/") ||
           strstr(text, " *");
}

/* Odd characters in the name of something that exists are not a mistake. */
static bool check_punctuation(struct lint *lint, const struct rule *rule)
{
    size_t present =
        rule->literal_length ? present_length(lint, rule_literal(rule, lint->arena)) : 0;
    const char *rest = rule->pattern + present;
    if (has_pair(rest, '[', ']') || has_pair(rest, '{', '}'))
        return warn_rule(lint, rule, "not-a-wildcard",
                         "[...] and {...} match only themselves; the wildcards are *, ? and **, "
                         "and each alternative takes a line");
    if (strstr(rest, "\u00a0"))
        return warn_rule(lint, rule, "odd-space", "the path holds a no-break space (U+00A0)");
    return looks_like_list(rest) &&
           warn_rule(lint, rule, "list", "this is read as the one path '%s'; write one path a line",
                     rule->pattern);
}

static bool check_depth(struct lint *lint, const struct rule *rule)
{
    const char *wildcards = rule_wildcards(rule), *stars = strstr(wildcards, "**");
    for (; stars; stars = strstr(stars + 2, "**"))
        if (stars[-1] != '/' || stars[2] != '/')
            return warn_rule(lint, rule, "shallow-glob",
                             "** crosses directories only as a whole component, as in **/*.pem");
    if (rule_restricts(rule) && starts_with(wildcards, "/*.") && !strchr(wildcards + 1, '/') &&
        strcmp(rule_literal(rule, lint->arena), lint->policy->workspace) == 0)
        return warn_rule(lint, rule, "shallow-glob",
                         "%s matches only at the top of the workspace; for any depth write **%s",
                         wildcards + 1, wildcards);
    return false;
}

static bool check_proc_self(struct lint *lint, const struct rule *rule)
{
    static const char *const links[] = {"/proc/self", "/proc/thread-self"};
    for (size_t i = 0; i < COUNT(links); i++)
        if (path_within(rule->pattern, links[i]))
            return warn_rule(lint, rule, "proc-self",
                             "this never matches, since %s resolves to /proc/PID first; "
                             "write /proc/*%s",
                             links[i], rule->pattern + strlen(links[i]));
    return false;
}

bool check_spelling(struct lint *lint, const struct rule *rule)
{
    return rule->flags & RULE_PATH && (check_proc_self(lint, rule) ||
                                       check_punctuation(lint, rule) || check_depth(lint, rule));
}

static const char *nearest_entry(struct lint *lint, const char *directory, const char *name)
{
    const char *names[MOST_SIBLINGS];
    size_t count = 0;
    DIR *stream = opendir(directory);
    if (!stream)
        return NULL;
    for (struct dirent *entry; count < COUNT(names) && (entry = readdir(stream));)
        if (entry->d_name[strspn(entry->d_name, ".")] && !starts_with(name, entry->d_name))
            names[count++] = arena_copy(lint->arena, entry->d_name);
    closedir(stream);
    return nearest_word(name, names, count);
}

/* To restrict a path before it exists is usual, and so is letting the command create one. */
static bool absence_is_expected(const struct rule *rule)
{
    return !rule_grants(rule) || rule->action == ACTION_WRITE;
}

bool check_presence(struct lint *lint, const struct rule *rule)
{
    const struct policy *policy = lint->policy;
    if (!(rule->flags & RULE_PATH) || rule->action == ACTION_LISTEN)
        return false;
    const char *path = rule_literal(rule, lint->arena);
    if (!is_absent(path) || (policy->private_tmp && path_within(path, policy->private_tmp)))
        return false;
    size_t present = present_length(lint, path);
    char *directory = arena_copy(lint->arena, path), *name = directory + present + 1;
    name[-1] = *strchrnul(name, '/') = '\0';
    /* In a project, short names such as .env and .venv are alike by chance. */
    bool worth_guessing = rule - policy->rules < GUESSED_RULES &&
                          (strlen(name) > SHORT_NAME || !path_within(path, policy->workspace));
    const char *nearest =
        worth_guessing ? nearest_entry(lint, present ? directory : "/", name) : NULL;
    if (nearest)
        return warn_rule(lint, rule, "absent", "%s does not exist; did you mean %s/%s%s?", path,
                         directory, nearest, path + present + 1 + strlen(name));
    return !absence_is_expected(rule) && warn_rule(lint, rule, "absent", "%s does not exist", path);
}
