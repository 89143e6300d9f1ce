/* Grants that give a command more than it is likely to need. */
#include <stdio.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/locations.h"
#include "tools/lint/checks.h"
#include "tools/lint/compare.h"

static bool opens(struct lint *lint, const struct rule *rule, enum action action, const char *path)
{
    return path && rule_covers(rule, path) &&
           decide_path(lint->policy, action, path).answer == ANSWER_ALLOW;
}

static bool check_wide_write(struct lint *lint, const struct rule *rule)
{
    const char *home = home_directory(lint->arena);
    const char *trees[] = {"/", home ? real_path(lint->arena, home) : NULL, "/etc", "/usr"};
    for (size_t i = 0; i < COUNT(trees); i++)
        if (trees[i] && opens(lint, rule, ACTION_WRITE, join_path(lint->arena, trees[i], "any")))
            return warn_rule(lint, rule, "wide-write",
                             "all of %s is writable, with files that later run unconfined; "
                             "grant only the directories that the command needs",
                             trees[i]);
    return false;
}

static bool is_public_part(const char *path)
{
    return ends_with(path, ".pub") || ends_with(path, "/.ssh/known_hosts") ||
           ends_with(path, "/.ssh/config");
}

/* A usual place for a credential that the rule lets the command read, or NULL. */
static const char *exposed_secret(struct lint *lint, const struct rule *rule,
                                  const struct policy *secrets)
{
    const char *path = rule_sample(rule, lint->arena), *absent = NULL;
    if (decide_path(secrets, ACTION_READ, path).rule && !is_public_part(path) &&
        opens(lint, rule, ACTION_READ, path))
        return rule->pattern;
    for (const struct rule *place = secrets->rules; place < secrets->rules + secrets->rule_count;
         place++) {
        if (place->flags & RULE_EXCEPTION || !rules_overlap(place, rule))
            continue;
        path = rule_sample(place, lint->arena);
        if (!opens(lint, rule, ACTION_READ, path))
            continue;
        if (access(path, F_OK) == 0)
            return path;
        if (!absent && !*rule_wildcards(place))
            absent = path;
    }
    return absent;
}

static bool check_secrets(struct lint *lint, const struct rule *rule, const struct policy *secrets)
{
    const char *path = secrets ? exposed_secret(lint, rule, secrets) : NULL;
    return path && warn_rule(lint, rule, "secret",
                             "%s is readable, and is a usual place for credentials; "
                             "include = secrets hides such files",
                             path);
}

static bool check_service_socket(struct lint *lint, const struct rule *rule)
{
    char bus[64];
    snprintf(bus, sizeof bus, "/run/user/%u/bus", getuid());
    const char *sockets[] = {"/run/docker.sock", "/run/podman/podman.sock", bus};
    for (size_t i = 0; i < COUNT(sockets); i++)
        if (opens(lint, rule, ACTION_CONNECT, sockets[i]))
            return warn_rule(lint, rule, "service-socket",
                             "the service behind %s starts programs outside the guard", sockets[i]);
    return false;
}

static bool check_address(struct lint *lint, const struct rule *rule)
{
    struct address_pattern pattern;
    if (rule->pattern[0] == '@' || address_pattern_parse(&pattern, rule->pattern))
        return false;
    bool wildcard = pattern.kind == HOST_NETWORK && ip_is_wildcard(&pattern.network);
    unsigned no_bits = ip_is_v4(&pattern.network) ? 128 - 32 : 0;
    if (rule->action == ACTION_LISTEN)
        return (pattern.kind == HOST_ANY || wildcard) &&
               warn_rule(lint, rule, "open-listen",
                         "other machines can reach the command; for this one only, write "
                         "127.0.0.1%s",
                         strrchr(rule->pattern, ':'));
    return (pattern.kind == HOST_ANY || (wildcard && pattern.prefix_bits == no_bits)) &&
           warn_rule(lint, rule, "open-network",
                     "whatever the command can read, it can send to any host, local services "
                     "included; list the hosts that it needs");
}

bool check_risk(struct lint *lint, const struct rule *rule, const struct policy *secrets)
{
    if (!rule_grants(rule))
        return false;
    if (rule->action == ACTION_ENV)
        return strcmp(rule->pattern, "*") == 0 &&
               warn_rule(lint, rule, "secret",
                         "every variable is passed on, tokens and keys included; list the names");
    if (!(rule->flags & RULE_PATH))
        return check_address(lint, rule);
    if (!action_is_on_file(rule->action))
        return rule->action == ACTION_CONNECT && check_service_socket(lint, rule);
    return (rule->action == ACTION_WRITE && check_wide_write(lint, rule)) ||
           check_secrets(lint, rule, secrets);
}
