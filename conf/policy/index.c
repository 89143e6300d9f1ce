/*
 * A rule is filed under a hash of its literal part. A wildcard rule that spells out a whole name,
 * such as `**` followed by `id_rsa`, is filed under that name instead. A search then looks at two
 * chains for each component of the path.
 */
#include "policy/index.h"

enum { ROOT_KEY = 1 };

/* Hashes the component that follows the slash at *cursor, and moves past it. */
static uint32_t take_name_key(const char **cursor)
{
    uint32_t key = 5381;
    const char *at = *cursor + 1;
    for (; *at && *at != '/'; at++)
        key = key * 33 + (unsigned char)*at;
    *cursor = at;
    return key;
}

static uint32_t extend_key(uint32_t parent, uint32_t name)
{
    return (parent << 7 | parent >> 25) * 0x9e3779b1U + name;
}

static uint16_t *chain_for(const struct policy *policy, uint32_t key)
{
    return &policy->chains[(key * 0x9e3779b1U >> 15) & policy->chain_mask];
}

static uint32_t key_of(const struct rule *rule)
{
    uint32_t key = ROOT_KEY;
    const char *cursor = rule->pattern;
    while (cursor < rule_wildcards(rule))
        key = extend_key(key, take_name_key(&cursor));
    while (*cursor) {
        const char *name = cursor + 1;
        uint32_t name_key = take_name_key(&cursor);
        while (name < cursor && *name != '*' && *name != '?' && *name != '\\')
            name++;
        if (name == cursor)
            key = name_key;
    }
    return key;
}

void index_build(struct policy *policy, struct arena *arena)
{
    size_t size = 64;
    while (size < policy->rule_count * 4)
        size *= 2;
    policy->chains = arena_take(arena, size * sizeof *policy->chains);
    policy->chain_mask = size - 1;
    policy->other_rules = 0;
    for (size_t i = policy->rule_count; i > 0; i--) {
        struct rule *rule = &policy->rules[i - 1];
        uint16_t *chain = &policy->other_rules;
        if (rule->flags & RULE_PATH) {
            rule->key = key_of(rule);
            chain = chain_for(policy, rule->key);
        }
        rule->next = *chain;
        *chain = (uint16_t)i;
    }
}

struct search {
    const struct policy *policy;
    const char *path;
    uint64_t kinds;
    rule_visitor *visit;
    void *context;
};

static inline void visit_chain(const struct search *search, uint32_t key)
{
    const struct rule *rule = index_rule(search->policy, *chain_for(search->policy, key));
    for (; rule; rule = index_rule(search->policy, rule->next))
        if (rule->key == key && search->kinds & RULE_KIND(rule->section, rule->action) &&
            rule_covers(rule, search->path))
            search->visit(search->context, rule);
}

void index_visit(const struct policy *policy, const char *path, uint64_t kinds, rule_visitor *visit,
                 void *context)
{
    struct search search = {policy, path, kinds, visit, context};
    uint32_t key = ROOT_KEY;
    visit_chain(&search, key);
    for (const char *cursor = path; *cursor;) {
        uint32_t name_key = take_name_key(&cursor);
        key = extend_key(key, name_key);
        visit_chain(&search, key);
        visit_chain(&search, name_key);
    }
}
