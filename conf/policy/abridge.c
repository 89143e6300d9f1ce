#include "policy/abridge.h"

#include "path/glob.h"

/* A pattern that has come equally far in both treats all that is beneath them alike. */
static bool rule_tells_apart(const struct rule *rule, const char *parent, const char *child)
{
    const char *rest = rule_remainder(rule, parent);
    if (!rest)
        return starts_with(rule->pattern, parent) && rule->pattern[strlen(parent)] == '/';
    if (!*rule_wildcards(rule))
        return false;
    struct glob_progress before = glob_follow(rule_wildcards(rule), rest);
    struct glob_progress after = glob_follow(rule_wildcards(rule), child + (rest - parent));
    return before.covered != after.covered || before.waiting != after.waiting ||
           before.named != after.named;
}

static bool tells_apart(const void *context, const char *parent, const char *child)
{
    const struct policy *policy = context;
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].flags & RULE_PATH &&
            rule_tells_apart(&policy->rules[i], parent, child))
            return true;
    return false;
}

struct abridger policy_abridger(const struct policy *policy)
{
    return (struct abridger){tells_apart, policy};
}
