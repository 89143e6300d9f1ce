#include "policy/requests.h"

#include "policy/index.h"

static bool is_about_host(const struct rule *rule, const char *name, int port)
{
    struct http_pattern http;
    struct secret_pattern secret;
    if (rule->action == ACTION_SECRET)
        return !(rule->flags & RULE_UNSET) && !secret_pattern_parse(&secret, rule->pattern) &&
               host_pattern_covers(&secret.host, name, port);
    return !http_pattern_parse(&http, rule->pattern) && host_pattern_covers(&http.host, name, port);
}

const struct rule *rule_for_host(const struct policy *policy, enum action action, const char *name,
                                 int port)
{
    FOR_RULES (rule, policy, action)
        if (is_about_host(rule, name, port))
            return rule;
    return NULL;
}

bool port_has_http_rules(const struct policy *policy, int port)
{
    struct http_pattern pattern;
    FOR_RULES (rule, policy, ACTION_HTTP)
        if (!http_pattern_parse(&pattern, rule->pattern) && pattern.host.first_port == port)
            return true;
    return false;
}

const struct rule *secret_rule(const struct policy *policy, const char *variable, const char *name,
                               int port)
{
    FOR_RULES (rule, policy, ACTION_SECRET)
        if (starts_with(rule->pattern, variable) && rule->pattern[strlen(variable)] == ' ' &&
            (!name || is_about_host(rule, name, port)))
            return rule;
    return NULL;
}

bool policy_intercepts(const struct policy *policy)
{
    FOR_RULES (rule, policy, ACTION_SECRET)
        if (!(rule->flags & RULE_UNSET))
            return true;
    return next_with_action(policy, NULL, ACTION_HTTP);
}

struct request_matches {
    const struct rule *rules[SECTION_COUNT];
    bool excepted[SECTION_COUNT];
    bool has_allowlist;
};

static struct request_matches match_rules(const struct policy *policy,
                                          const struct http_pattern *request, const char *name)
{
    struct request_matches matches = {0};
    struct http_pattern pattern;
    FOR_RULES (rule, policy, ACTION_HTTP) {
        if (http_pattern_parse(&pattern, rule->pattern) ||
            !host_pattern_covers(&pattern.host, name, request->host.first_port))
            continue;
        matches.has_allowlist |= rule->section == SECTION_ALLOW;
        if (!http_pattern_matches(&pattern, request, rule_restricts(rule)))
            continue;
        if (rule->flags & RULE_EXCEPTION)
            matches.excepted[rule->section] = true;
        else if (!matches.rules[rule->section])
            matches.rules[rule->section] = rule;
    }
    return matches;
}

struct verdict decide_request(const struct policy *policy, const char *request,
                              const struct rule *by_address)
{
    static const enum answer answers[] = {
        [SECTION_ALLOW] = ANSWER_ALLOW, [SECTION_ASK] = ANSWER_ASK, [SECTION_DENY] = ANSWER_DENY};
    static const enum section by_strictness[] = {SECTION_DENY, SECTION_ASK, SECTION_ALLOW};
    struct http_pattern parsed;
    char name[HOST_NAME_SIZE];
    if (http_pattern_parse(&parsed, request))
        return verdict_because(ANSWER_DENY, "malformed request");
    *strchrnul(parsed.address, ':') = '\0';
    if (!host_name_normalise(name, parsed.address))
        return verdict_because(ANSWER_DENY, "malformed host name");
    int port = parsed.host.first_port;
    struct verdict host = decide_host_as_written(policy, name, port);
    if (host.answer == ANSWER_DENY && host.rule)
        return host;
    const char *ambiguity =
        rule_for_host(policy, ACTION_HTTP, name, port) ? http_path_ambiguity(parsed.path) : NULL;
    if (ambiguity)
        return verdict_because(ANSWER_DENY, ambiguity);
    struct request_matches matches = match_rules(policy, &parsed, name);
    for (size_t i = 0; i < sizeof by_strictness / sizeof *by_strictness; i++) {
        enum section section = by_strictness[i];
        if (matches.rules[section] && !matches.excepted[section])
            return (struct verdict){answers[section], matches.rules[section], NULL};
    }
    /* Any question about the host itself was put when the connection was made. */
    if (!matches.has_allowlist && (host.rule || by_address))
        return (struct verdict){ANSWER_ALLOW, host.rule ? host.rule : by_address, NULL};
    return verdict_because(policy->ask_unlisted ? ANSWER_ASK : ANSWER_DENY, reason_unlisted);
}

void policy_close_http_hosts(struct policy *policy, struct arena *arena)
{
    struct http_pattern pattern;
    for (struct rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++) {
        if (rule->action != ACTION_HTTP || http_pattern_parse(&pattern, rule->pattern))
            continue;
        rule->pattern = arena_copy(arena, pattern.address);
        rule->literal_length = (uint16_t)strlen(rule->pattern);
        rule->section = SECTION_PROTECT;
        rule->action = ACTION_CONNECT;
        rule->flags = RULE_IMPLIED;
    }
}
