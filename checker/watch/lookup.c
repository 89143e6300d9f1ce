#include "watch/lookup.h"

#include <resolv.h>
#include <signal.h>

#include "review/gate.h"
#include "watch/dispatch.h"
#include "watch/dns_message.h"
#include "watch/ledger.h"
#include "watch/traps.h"

struct inquiry {
    const struct asker *asker;
    struct dns_question question;
    struct __res_state state;
    struct judgement judgement;
    char unsuffixed[NS_MAXDNAME];
};

/* A resolver also tries a listed name with each of the system's search domains after it. */
static void judge_question(struct inquiry *inquiry)
{
    const char *name = inquiry->question.name;
    judge_lookup(&inquiry->judgement, name);
    for (char **domain = inquiry->state.dnsrch; *domain && judgement_objection(&inquiry->judgement);
         domain++) {
        size_t length = strlen(name), suffix = strlen(*domain) + 1;
        if (length <= suffix || name[length - suffix] != '.' ||
            strcasecmp(name + length - suffix + 1, *domain) != 0)
            continue;
        *(char *)mempcpy(inquiry->unsuffixed, name, length - suffix) = '\0';
        judge_lookup(&inquiry->judgement, inquiry->unsuffixed);
    }
}

static bool asker_has_gone(void *context)
{
    const struct asker *asker = context;
    return kill(asker->pid, 0) < 0;
}

static bool may_leave(struct inquiry *inquiry)
{
    const struct asker *asker = inquiry->asker;
    const struct finding *finding = &inquiry->judgement.findings[0];
    bool enforcing = in_circumstance(IN_RUN);
    struct reply reply = {finding->verdict.answer == ANSWER_ALLOW, NULL};
    /* Programs make reverse queries in passing, so refusing one is no denial. */
    if (!reply.allowed && enforcing && ends_with(finding->resolved, ".arpa") &&
        inquiry->question.type == ns_t_ptr)
        return false;
    if (enforcing && finding->verdict.answer == ANSWER_ASK)
        reply = gate_ask(&(struct question){asker->pid, asker->program, "dns", finding,
                                            asker_has_gone, (void *)asker});
    enum outcome forbidden = enforcing ? OUTCOME_DENY : OUTCOME_BREACH;
    bool recorded =
        ledger_record(&(struct record){.pid = asker->pid,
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
static int ask_upstream(struct inquiry *inquiry, struct lookup *lookup)
{
    uint8_t query[NS_PACKETSZ];
    char name[HOST_NAME_SIZE];
    bool plain = host_name_normalise(name, inquiry->question.name);
    int length = res_nmkquery(&inquiry->state, ns_o_query, plain ? name : inquiry->question.name,
                              ns_c_in, inquiry->question.type, NULL, 0, NULL, query, sizeof query);
    if (length > 0)
        length = res_nsend(&inquiry->state, query, length, lookup->answer, sizeof lookup->answer);
    if (length <= 0 || (size_t)length > sizeof lookup->answer ||
        !dns_adopt_answer(lookup->answer, (size_t)length, lookup->query, &inquiry->question))
        return 0;
    if (plain)
        dns_visit_addresses(lookup->answer, (size_t)length, inquiry->judgement.host, remember,
                            NULL);
    return length;
}

size_t lookup_answer(struct lookup *lookup, const struct policy *policy, const struct asker *asker)
{
    struct inquiry inquiry = {.asker = asker, .judgement.policy = policy};
    if (!dns_read_query(lookup->query, lookup->query_length, &inquiry.question) ||
        res_ninit(&inquiry.state) < 0)
        return 0;
    judge_question(&inquiry);
    bool leaves = may_leave(&inquiry);
    size_t length = leaves ? (size_t)ask_upstream(&inquiry, lookup) : 0;
    res_nclose(&inquiry.state);
    if (length > 0)
        return length;
    memcpy(lookup->answer, lookup->query, inquiry.question.length);
    return dns_make_failure(lookup->answer, &inquiry.question,
                            leaves ? ns_r_servfail : ns_r_nxdomain);
}
