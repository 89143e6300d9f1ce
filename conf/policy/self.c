#include "policy/self.h"

#include "policy/index.h"

bool pattern_is_self(const char *pattern)
{
    return strcmp(pattern, "self") == 0 || strcmp(pattern, "self:unix") == 0;
}

bool self_covers(const struct rule *rule, const struct endpoint *endpoint)
{
    if (rule->action != ACTION_CONNECT || !pattern_is_self(rule->pattern))
        return false;
    if (endpoint->kind == ENDPOINT_IP)
        return strcmp(rule->pattern, "self") == 0 && ip_is_loopback(&endpoint->ip);
    return endpoint->kind == ENDPOINT_SOCKET_PATH || endpoint->kind == ENDPOINT_ABSTRACT;
}

const struct rule *self_rule_for(const struct policy *policy, const struct endpoint *endpoint)
{
    const struct rule *found = NULL;
    for (const struct rule *rule = index_rule(policy, policy->other_rules); rule;
         rule = index_rule(policy, rule->next))
        if (self_covers(rule, endpoint) && (!found || rule_restricts(rule)))
            found = rule;
    return found;
}
