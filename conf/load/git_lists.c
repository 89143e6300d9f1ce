/* A rule that starts with one of the survey's variables stands for one rule for each path. */
#include "load/git_survey.h"
#include "load/loader.h"

static const char *const list_names[GIT_LIST_COUNT] = {
    [GIT_READS] = "${GIT_READS}",
    [GIT_HOOKS] = "${GIT_HOOKS}",
    [GIT_OBEYS] = "${GIT_OBEYS}",
    [GIT_TREES] = "${GIT_TREES}",
    [GIT_ENCLOSING_TREE] = "${GIT_ENCLOSING_TREE}",
    [GIT_ENCLOSING_DIRECTORY] = "${GIT_ENCLOSING_DIRECTORY}",
};

static int list_named_by(const char *value)
{
    for (int list = 0; value[0] == '$' && list < GIT_LIST_COUNT; list++)
        if (starts_with(value, list_names[list]))
            return list;
    return -1;
}

static void multiply(struct loader *loader, const struct entry *model,
                     const struct git_pattern *pattern)
{
    const char *rest = strchr(model->value, '}') + 1;
    for (loader->entry_count--; pattern && !loader->given_up; pattern = pattern->next) {
        struct entry *entry = arena_take(loader->arena, sizeof *entry);
        char *value = arena_take(loader->arena, strlen(pattern->text) + strlen(rest) + 2);
        stpcpy(stpcpy(stpcpy(value, model->value[0] == '!' ? "!" : ""), pattern->text), rest);
        *entry = *model;
        entry->value = value;
        STAILQ_INSERT_TAIL(&loader->entries, entry, link);
        if (++loader->entry_count > MAX_RULES) {
            diagnose(loader, SEVERITY_ERROR, "more than %d rules, with those for git", MAX_RULES);
            loader->given_up = true;
        }
    }
}

void expand_git_lists(struct loader *loader)
{
    struct git_survey survey = {0};
    bool surveyed = false;
    struct entry *next = STAILQ_FIRST(&loader->entries);
    STAILQ_INIT(&loader->entries);
    for (struct entry *entry; (entry = next);) {
        next = STAILQ_NEXT(entry, link);
        int list = list_named_by(entry->value + (entry->value[0] == '!'));
        if (list < 0) {
            STAILQ_INSERT_TAIL(&loader->entries, entry, link);
            continue;
        }
        if (!surveyed)
            survey = git_survey(loader->policy->workspace, loader->arena);
        surveyed = true;
        multiply(loader, entry, survey.lists[list]);
    }
}
