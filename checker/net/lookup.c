#include "net/lookup.h"

#include <resolv.h>
#include <signal.h>

#include "approval/gate.h"
#include "net/dns_message.h"
#include "notify/explain.h"
#include "syscalls/judge.h"

struct query {
    const struct supervisor *supervisor;
    const struct asker *asker;
    struct dns_question question;
    struct __res_state state;
    struct judgement judgement;
    char unsuffixed[NS_MAXDNAME];
};

/* A resolver also tries a listed name with each of the system's search domains after it. */
static void judge_question(struct query *query)
{
    const char *name = query->question.name;
    judge_lookup(&query->judgement, name);
    for (char **domain = query->state.dnsrch; *domain && judgement_objection(&query->judgement);
         domain++) {
        size_t length = strlen(name), suffix = strlen(*domain) + 1;
        if (length <= suffix || name[length - suffix] != '.' ||
            strcasecmp(name + length - suffix + 1, *domain) != 0)
            continue;
        *(char *)mempcpy(query->unsuffixed, name, length - suffix) = '\0';
        judge_lookup(&query->judgement, query->unsuffixed);
    }
}

static bool asker_has_gone(void *context)
{
    const struct asker *asker = context;
    return kill(asker->pid, 0) < 0;
}

static bool may_leave(struct query *query)
{
    const struct asker *asker = query->asker;
    const struct finding *finding = &query->judgement.findings[0];
    bool enforcing = in_mode(query->supervisor, IN_RUN);
    struct reply reply = {finding->verdict.answer == ANSWER_ALLOW, NULL};
    /* Programs make reverse queries in passing, so refusing one is no denial. */
    if (!reply.allowed && enforcing && ends_with(finding->resolved, ".arpa") &&
        query->question.type == ns_t_ptr)
        return false;
    if (enforcing && finding->verdict.answer == ANSWER_ASK)
        reply = gate_ask(query->supervisor->gate,
                         &(struct question){asker->pid, asker->program, "dns", finding,
                                            asker_has_gone, (void *)asker});
    if (enforcing && !reply.allowed)
        explain_denial(query->supervisor, asker->pid, finding);
    enum outcome forbidden = enforcing ? OUTCOME_DENY : OUTCOME_BREACH;
    bool recorded =
        audit_request(query->supervisor->audit,
                      &(struct record){.pid = asker->pid,
                                       .program = asker->program,
                                       .call = "dns",
                                       .finding = finding,
                                       .outcome = reply.allowed ? OUTCOME_ALLOW : forbidden,
                                       .by = reply.by,
                                       .cause = asker->cause});
    return !enforcing || (reply.allowed && recorded);
}

static void remember(void *unused, const char *name, const struct ip *ip)
{
    (void)unused;
    hosts_remember(name, ip);
}

/* The query is written afresh, so that nothing but the name and type leaves the machine. */
static int ask_upstream(struct query *query, struct lookup *lookup)
{
    uint8_t message[NS_PACKETSZ];
    char name[HOST_NAME_SIZE];
    bool plain = host_name_normalise(name, query->question.name);
    int length =
        res_nmkquery(&query->state, ns_o_query, plain ? name : query->question.name, ns_c_in,
                     query->question.type, NULL, 0, NULL, message, sizeof message);
    if (length > 0)
        length = res_nsend(&query->state, message, length, lookup->answer, sizeof lookup->answer);
    if (length <= 0 || (size_t)length > sizeof lookup->answer ||
        !dns_adopt_answer(lookup->answer, (size_t)length, lookup->query, &query->question))
        return 0;
    if (plain)
        dns_visit_addresses(lookup->answer, (size_t)length, query->judgement.host, remember, NULL);
    return length;
}

size_t lookup_answer(struct lookup *lookup, const struct supervisor *supervisor,
                     const struct asker *asker)
{
    struct query query = {
        .supervisor = supervisor, .asker = asker, .judgement.policy = supervisor->policy};
    if (!dns_read_query(lookup->query, lookup->query_length, &query.question) ||
        res_ninit(&query.state) < 0)
        return 0;
    judge_question(&query);
    bool leaves = may_leave(&query);
    size_t length = leaves ? (size_t)ask_upstream(&query, lookup) : 0;
    res_nclose(&query.state);
    if (length > 0)
        return length;
    memcpy(lookup->answer, lookup->query, query.question.length);
    return dns_make_failure(lookup->answer, &query.question,
                            leaves ? ns_r_servfail : ns_r_nxdomain);
}
