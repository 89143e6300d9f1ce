/* Judges and records what the gateway finds in one connection. Nothing that it says is trusted. */
#include <bsd/string.h>
#include <poll.h>
#include <resolv.h>
#include <stdio.h>
#include <unistd.h>

#include "approval/gate.h"
#include "gateway/link/state.h"
#include "notify/explain.h"
#include "policy/hosts.h"
#include "policy/requests.h"

static bool is_intercepted(const struct policy *policy, const char *name, int port)
{
    return rule_for_host(policy, ACTION_HTTP, name, port) ||
           rule_for_host(policy, ACTION_SECRET, name, port);
}

struct name_search {
    const struct policy *policy;
    const struct endpoint *endpoint;
    const char *wanted; /* NULL: any that is intercepted */
    char found[HOST_NAME_SIZE];
};

static void try_name(void *context, const char *name, const struct ip *ip)
{
    struct name_search *search = context;
    if (memcmp(ip, &search->endpoint->ip, sizeof *ip) == 0 &&
        (search->wanted ? strcmp(name, search->wanted) == 0
                        : is_intercepted(search->policy, name, search->endpoint->port)))
        strlcpy(search->found, name, sizeof search->found);
}

static bool search_names(struct name_search *search)
{
    char address[HOST_NAME_SIZE];
    struct text text = TEXT_OVER(address);
    const struct ip *ip = &search->endpoint->ip;
    text_add_endpoint(&text, search->endpoint);
    *strrchr(address, ':') = '\0';
    try_name(search, address, ip);
    if (ip_is_loopback(ip))
        try_name(search, "localhost", ip);
    hosts_visit_remembered(try_name, search);
    hosts_visit_expired(try_name, search);
    if (!search->found[0])
        hosts_visit_file(try_name, search);
    return search->found[0];
}

bool find_intercepted_name(const struct policy *policy, const struct endpoint *endpoint,
                           char name[HOST_NAME_SIZE])
{
    struct name_search search = {policy, endpoint, NULL, ""};
    return policy_intercepts(policy) && search_names(&search) &&
           strlcpy(name, search.found, HOST_NAME_SIZE);
}

static bool is_readable(const struct conversation *conversation, int milliseconds)
{
    return poll(&(struct pollfd){conversation->channel, POLLIN, 0}, 1, milliseconds) > 0;
}

static bool gateway_has_hung_up(void *conversation)
{
    return is_readable(conversation, 0);
}

/* Asks where the policy says to, and records the outcome. */
static bool authorize_finding(struct conversation *conversation, const struct finding *finding,
                              struct gateway_ruling *ruling)
{
    const struct supervisor *supervisor = conversation->gateway->supervisor;
    struct reply reply = {finding->verdict.answer == ANSWER_ALLOW, NULL};
    ruling->was_asked |= finding->verdict.answer == ANSWER_ASK;
    if (finding->verdict.answer == ANSWER_ASK)
        reply = gate_ask(supervisor->gate,
                         &(struct question){conversation->pid, conversation->program, "gateway",
                                            finding, gateway_has_hung_up, conversation});
    if (!reply.allowed)
        explain_denial(supervisor, conversation->pid, finding);
    struct record record = {.pid = conversation->pid,
                            .program = conversation->program,
                            .call = "gateway",
                            .finding = finding,
                            .outcome = reply.allowed ? OUTCOME_ALLOW : OUTCOME_DENY,
                            .by = reply.by};
    if (audit_request(supervisor->audit, &record) && reply.allowed)
        return true;
    struct text grounds = TEXT_OVER(ruling->grounds);
    text_add_denial(&grounds, supervisor->policy, finding);
    return false;
}

static bool authorize_host(struct conversation *conversation, const char *name,
                           struct verdict verdict, struct gateway_ruling *ruling)
{
    char target[HOST_NAME_SIZE + 8];
    snprintf(target, sizeof target, "%s:%u", name, conversation->endpoint.port);
    struct finding finding = {ACTION_CONNECT, target, target, verdict, name, NULL, NULL};
    return authorize_finding(conversation, &finding, ruling);
}

static bool refuse(struct conversation *conversation, const char *reason,
                   struct gateway_ruling *ruling)
{
    return authorize_host(conversation, conversation->job.host,
                          verdict_because(ANSWER_DENY, reason), ruling);
}

/* True if the resolver would try `name` as `whole`. */
static bool is_short_for(const char *name, const char *whole)
{
    struct __res_state state = {0};
    char domain[HOST_NAME_SIZE];
    size_t length = strlen(name);
    bool found = false;
    if (!starts_with(whole, name) || whole[length] != '.' || res_ninit(&state) < 0)
        return false;
    for (char **each = state.dnsrch; *each; each++)
        found |= host_name_normalise(domain, *each) && strcmp(whole + length + 1, domain) == 0;
    res_nclose(&state);
    return found;
}

static struct verdict decide_name(const struct conversation *conversation, const char *name)
{
    const struct policy *policy = conversation->gateway->supervisor->policy;
    struct name_search search = {policy, &conversation->endpoint, name, ""};
    struct verdict verdict = decide_host(policy, ACTION_CONNECT, name, conversation->endpoint.port);
    /* That host was judged with the connection. */
    if (strcmp(name, conversation->job.host) == 0 ||
        (!verdict.rule && !conversation->intercepted && is_short_for(name, conversation->job.host)))
        return verdict_because(ANSWER_ALLOW, NULL);
    if (!verdict.rule && conversation->by_address)
        verdict = (struct verdict){ANSWER_ALLOW, conversation->by_address, NULL};
    /* A server takes a name that it does not know for its own, and that one has rules. */
    if (verdict.answer != ANSWER_DENY && conversation->intercepted && !search_names(&search))
        return verdict_because(ANSWER_DENY, "the address is that of another host");
    return verdict;
}

/* The connection has a record already, so an allowed name gets one only if it is another. */
static bool authorize_name(struct conversation *conversation, const char *given,
                           struct gateway_ruling *ruling)
{
    const struct gateway *gateway = conversation->gateway;
    const struct policy *policy = gateway->supervisor->policy;
    struct ip ip;
    char *name = ruling->host;
    if (!*given && !ip_parse(&ip, conversation->job.host))
        return refuse(conversation, "a host-name rule needs the name in TLS, or in Host", ruling);
    if (!host_name_normalise(name, *given ? given : conversation->job.host))
        return refuse(conversation, "malformed host name", ruling);
    if (strcmp(name, conversation->allowed_name) != 0) {
        if (conversation->tls && conversation->allowed_name[0])
            return refuse(conversation, "Host differs from the TLS server name", ruling);
        struct verdict verdict = decide_name(conversation, name);
        if ((verdict.rule || verdict.reason) &&
            !authorize_host(conversation, name, verdict, ruling))
            return false;
        strlcpy(conversation->allowed_name, name, HOST_NAME_SIZE);
    }
    ruling->intercepted = is_intercepted(policy, name, conversation->endpoint.port);
    ruling->has_http_rules = rule_for_host(policy, ACTION_HTTP, name, conversation->endpoint.port);
    for (size_t i = 0; conversation->tls && i < gateway->secret_count; i++) {
        char variable[SECRET_NAME_SIZE];
        strlcpy(variable, gateway->secrets[i], strcspn(gateway->secrets[i], "=") + 1);
        if (secret_rule(policy, variable, name, conversation->endpoint.port))
            ruling->secrets |= 1U << i;
    }
    return true;
}

/* What would be a wildcard or a variable in a rule is encoded, so that the text can become one. */
static bool authorize_request(struct conversation *conversation, const struct gateway_query *query,
                              struct gateway_ruling *ruling)
{
    char buffer[HTTP_PATH_SIZE + 512];
    struct text request = TEXT_OVER(buffer);
    unsigned port = conversation->endpoint.port;
    text_add(&request, query->method);
    text_add(&request, conversation->tls ? " https://" : " http://");
    text_add(&request, ruling->host);
    if (port != (conversation->tls ? HTTPS_PORT : HTTP_PORT)) {
        text_add_char(&request, ':');
        text_add_number(&request, port, 1);
    }
    bool whole_server = strcmp(query->text, "*") == 0; /* OPTIONS *, which is judged as the root */
    for (const char *at = whole_server ? "/" : query->text; *at; at++)
        if (*at == '*' || *at == '$')
            text_add(&request, *at == '*' ? "%2A" : "%24");
        else
            text_add_char(&request, *at);
    struct finding finding = {ACTION_HTTP, buffer, buffer, .host = ruling->host};
    finding.verdict = request.overflowed || (query->text[0] != '/' && !whole_server)
                          ? verdict_because(ANSWER_DENY, "malformed request")
                          : decide_request(conversation->gateway->supervisor->policy, buffer,
                                           conversation->by_address);
    return authorize_finding(conversation, &finding, ruling);
}

static bool rule_on(struct conversation *conversation, const struct gateway_query *query,
                    struct gateway_ruling *ruling)
{
    const struct policy *policy = conversation->gateway->supervisor->policy;
    const struct gateway_job *job = &conversation->job;
    switch (query->kind) {
    case QUERY_TLS:
        conversation->tls = true;
        return authorize_name(conversation, query->host, ruling);
    case QUERY_SSH:
        return !rule_for_host(policy, ACTION_HTTP, job->host, job->port) ||
               refuse(conversation, "a host with http rules takes only HTTP", ruling);
    case QUERY_REQUEST:
        return authorize_name(conversation, query->host, ruling) &&
               (!ruling->intercepted || authorize_request(conversation, query, ruling));
    default:
        return refuse(conversation, query->text, ruling);
    }
}

bool converse(struct conversation *conversation)
{
    enum { FIXED = offsetof(struct gateway_query, text) };
    struct gateway_query query;
    while (is_readable(conversation, PARK_AFTER_MS)) {
        ssize_t size = read(conversation->channel, &query, sizeof query);
        if (size <= FIXED)
            return false;
        struct gateway_ruling ruling = {0};
        query.host[sizeof query.host - 1] = query.method[sizeof query.method - 1] = '\0';
        query.text[size - FIXED - 1] = '\0';
        ruling.allowed = rule_on(conversation, &query, &ruling);
        send(conversation->channel, &ruling, sizeof ruling, MSG_NOSIGNAL);
    }
    return true;
}
