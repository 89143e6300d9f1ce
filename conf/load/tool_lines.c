/* The lines that suit a policy to a tool: [programs], [inert], and the variables of [policy]. */
#include "load/loader.h"
#include "policy/decide.h"
#include "policy/git_layout.h"
#include "policy/variable_setting.h"

static bool is_port(const char *digits)
{
    int64_t port = take_number(&digits);
    return port >= 1 && port <= UINT16_MAX && !*digits;
}

/* NULL, or what the role takes in place of this word. */
static const char *expected_for(enum role role, const char *word)
{
    bool excepts = word[0] == '!';
    const char *name = word + excepts, *colon = strchr(name, ':');
    if (!name[0] || name == colon || strpbrk(name, "/,$"))
        return "names of programs, without a directory, a comma or a variable";
    if (role < ROLE_PORT || excepts)
        return colon ? "a name alone here" : NULL;
    if (role == ROLE_PORT)
        return colon && is_port(colon + 1) ? NULL : "NAME:PORT";
    if (colon && colon[1])
        return NULL;
    return role == ROLE_WRAPPER   ? "BEFORE:AFTER"
           : role == ROLE_PROFILE ? "NAME:PROFILE"
                                  : "NAME:FILE";
}

static const char *expected_in_inert(const char *word)
{
    const char *colon = strchr(word, ':');
    if (strchr("!:?", word[0]) || strpbrk(word, "/,$"))
        return "names in that directory, without a slash, a comma or a variable";
    for (size_t role = 0; colon && colon[1] && role < GIT_ROLE_COUNT; role++)
        if (strcmp(colon + 1, git_role_words[role]) == 0)
            return NULL;
    return colon ? "one of the kinds that the persistence profile shows after a colon" : NULL;
}

struct text *program_list(struct loader *loader, enum role role)
{
    struct text *list = &loader->programs[role];
    if (!list->data) {
        *list = text_over(arena_take(loader->arena, MAX_PROGRAM_BYTES), MAX_PROGRAM_BYTES);
        text_add(list, role_keys[role]);
    }
    return list;
}

static void add_words(struct loader *loader, enum role role, const char *key, const char *value)
{
    struct text *list = program_list(loader, role);
    char *words = arena_copy(loader->arena, value);
    make_blanks_plain(words);
    for (char *rest, *word; (word = strtok_r(words, " ", &rest)); words = NULL) {
        const char *expected =
            role == ROLE_INERT ? expected_in_inert(word) : expected_for(role, word);
        if (expected)
            diagnose(loader, SEVERITY_ERROR, "%s takes %s, not '%.80s'", key, expected, word);
        text_add_char(list, ' ');
        text_add(list, word);
    }
    if (list->overflowed)
        diagnose(loader, SEVERITY_ERROR, "the names for %s take more than %d bytes", key,
                 MAX_PROGRAM_BYTES - 1);
}

void add_programs(struct loader *loader, const char *key, const char *value)
{
    int role = name_position(key, role_keys, ROLE_INERT);
    if (role < 0)
        diagnose_unknown(loader, "role", key, role_keys, ROLE_INERT);
    else
        add_words(loader, (enum role)role, key, value);
}

void add_inert_names(struct loader *loader, const char *key, const char *value)
{
    struct text *list = program_list(loader, ROLE_INERT);
    if (key[0] != '.' || strpbrk(key, " \t*?") || ends_with(key, "/"))
        diagnose(loader, SEVERITY_ERROR,
                 "[inert] takes a directory's name, such as .git, not '%.80s'", key);
    text_add_char(list, ' ');
    text_add(list, key);
    text_add_char(list, '/');
    add_words(loader, ROLE_INERT, key, value);
}

static bool is_same_setting(const struct variable_setting *a, const struct variable_setting *b)
{
    return a->prepends == b->prepends && strcmp(a->value, b->value) == 0;
}

/* Two `set` lines for one name would make the order of lines matter. An included one gives way. */
static void keep_setting(struct loader *loader, struct variable_setting setting)
{
    struct policy *policy = loader->policy;
    for (size_t i = 0; i < policy->variable_count; i++) {
        struct variable_setting *other = &policy->variables[i];
        if (strcmp(other->name, setting.name) != 0)
            continue;
        if (is_same_setting(other, &setting))
            return;
        if (other->prepends || setting.prepends)
            continue;
        if (setting.depth == other->depth)
            diagnose(loader, SEVERITY_ERROR, "another line sets %.80s differently", setting.name);
        else if (setting.depth < other->depth)
            *other = setting;
        return;
    }
    if (policy->variable_count == MOST_VARIABLE_SETTINGS)
        diagnose(loader, SEVERITY_ERROR, "more than %d set and prepend lines",
                 MOST_VARIABLE_SETTINGS);
    else
        policy->variables[policy->variable_count++] = setting;
}

static bool is_definition(const struct variable_line *line)
{
    return strcmp(line->key, "define") == 0;
}

void note_variable_line(struct loader *loader, const char *key, const char *text, int depth)
{
    size_t length = strspn(text, variable_name_characters);
    if (length == 0 || text[length] != '=') {
        diagnose(loader, SEVERITY_ERROR, "%s takes NAME=VALUE", key);
        return;
    }
    struct variable_line *line = arena_take(loader->arena, sizeof *line);
    *line = (struct variable_line){
        .key = key,
        .setting = {.name = memcpy(arena_take(loader->arena, length + 1), text, length),
                    .value = text + length + 1,
                    .prepends = strcmp(key, "prepend") == 0,
                    .depth = depth,
                    .source = loader->source,
                    .line = loader->line}};
    const char *earlier = is_definition(line) ? definition_of(loader, line->setting.name) : NULL;
    if (earlier && strcmp(earlier, line->setting.value) != 0)
        diagnose(loader, SEVERITY_ERROR, "another line defines %.80s differently",
                 line->setting.name);
    STAILQ_INSERT_TAIL(&loader->variable_lines, line, link);
}

/* Only in its own file, or a project's policy could change what a profile's lines mean. */
const char *definition_of(const struct loader *loader, const char *name)
{
    for (const struct variable_line *line = STAILQ_FIRST(&loader->variable_lines); line;
         line = STAILQ_NEXT(line, link))
        if (line->setting.source == loader->source && is_definition(line) &&
            strcmp(line->setting.name, name) == 0)
            return line->setting.value;
    return NULL;
}

static void compile_setting(struct loader *loader, struct variable_setting setting)
{
    char buffer[MAX_LINE_BYTES];
    struct text value = TEXT_OVER(buffer);
    loader->source = setting.source;
    loader->line = setting.line;
    if (expand(loader, &value, setting.value, setting.prepends ? QUOTE_BLANKS : QUOTE_NOTHING) !=
        EXPANDED)
        return;
    setting.value = arena_copy(loader->arena, value.data);
    keep_setting(loader, setting);
}

void compile_variable_lines(struct loader *loader)
{
    loader->policy->variables =
        arena_take(loader->arena, MOST_VARIABLE_SETTINGS * sizeof *loader->policy->variables);
    for (const struct variable_line *line = STAILQ_FIRST(&loader->variable_lines); line;
         line = STAILQ_NEXT(line, link))
        if (!is_definition(line))
            compile_setting(loader, line->setting);
}

bool setting_applies(const struct policy *policy, const struct variable_setting *setting)
{
    struct verdict verdict = decide_variable(policy, setting->name);
    return verdict.kind == VERDICT_ALLOW || !verdict.rule;
}

void warn_of_idle_variable_lines(struct loader *loader)
{
    const struct policy *policy = loader->policy;
    for (size_t i = 0; i < policy->variable_count; i++) {
        const struct variable_setting *setting = &policy->variables[i];
        loader->source = setting->source;
        loader->line = setting->line;
        if (!setting_applies(policy, setting))
            diagnose(loader, SEVERITY_WARNING,
                     "another rule withholds %.80s, so this line has no effect", setting->name);
    }
}
