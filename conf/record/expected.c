#include "record/expected.h"

#include "path/glob.h"
#include "policy/hosts.h"
#include "syscalls/stand_in.h"

static const char unix_prefix[] = "unix:";

/* A name that is only being looked up has no port yet. */
static bool covers_address(const struct rule *rule, const struct request *request)
{
    struct address_pattern pattern, address;
    if (address_pattern_parse(&pattern, rule->pattern))
        return false;
    bool named = request->host && address_pattern_has_name(&pattern, request->host);
    if (address_pattern_parse(&address, request->resolved))
        return named;
    return address.first_port >= pattern.first_port && address.first_port <= pattern.last_port &&
           (named || address_pattern_has_ip(&pattern, &address.network));
}

static bool covers(const struct rule *rule, const struct request *request)
{
    const char *target = request->resolved;
    target += starts_with(target, unix_prefix) ? strlen(unix_prefix) : 0;
    if (target[0] == '/')
        return rule->flags & RULE_PATH && rule_covers(rule, target);
    if (target[0] == '@')
        return glob_match_string(rule->pattern, target);
    return !(rule->flags & RULE_PATH) && covers_address(rule, request);
}

bool is_quiet(const struct policy *policy, const struct request *request)
{
    bool covered = false, excepted = false;
    for (const struct rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++)
        if (rule->action == ACTION_QUIET && covers(rule, request))
            *(rule->flags & RULE_EXCEPTION ? &excepted : &covered) = true;
    return covered && !excepted;
}

bool denial_is_expected(const struct policy *policy, const struct request *request)
{
    const char *reason = request->verdict.reason;
    return (is_quiet(policy, request) && request->verdict.kind == VERDICT_DENY) ||
           verdict_gave_stand_in(&request->verdict) ||
           (reason && strcmp(reason, reason_resolver_habit) == 0);
}
