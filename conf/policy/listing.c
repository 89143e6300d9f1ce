#include "policy/listing.h"

#include "base/sys.h"

/* An error counts as a yes, which grants nothing. */
static bool covers_parent(const struct rule *rule, const char *path)
{
    size_t size = strlen(path) + 1;
    char *parent = sys_map(size);
    if (!parent)
        return true;
    cut_to_parent(memcpy(parent, path, size));
    bool covered = rule_covers(rule, parent);
    sys_unmap(parent, size);
    return covered;
}

static bool names_directory(const struct rule *rule, const char *path)
{
    if (rule->flags & RULE_ABOVE)
        return rule->pattern[0] && path_within(rule->pattern, path) &&
               strcmp(rule->pattern, path) != 0;
    if (!rule_covers(rule, path))
        return false;
    return rule->flags & RULE_EXCEPTION || ends_with(rule_wildcards(rule), "/**") || !path[1] ||
           !covers_parent(rule, path);
}

const struct rule *listing_rule(const struct policy *policy, const char *directory)
{
    const struct rule *found = NULL;
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        if (rule->action != ACTION_LIST || !names_directory(rule, directory))
            continue;
        if (rule->flags & RULE_EXCEPTION)
            return NULL;
        found = rule;
    }
    return found;
}
