#include "enforce/confine.h"

#include <dirent.h>
#include <errno.h>
#include <linux/close_range.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "enforce/credentials.h"
#include "enforce/exec.h"
#include "enforce/landlock.h"
#include "enforce/letter_case.h"
#include "enforce/terminals.h"
#include "engine/decide.h"
#include "engine/sys.h"
#include "watch/ledger.h"
#include "watch/traps.h"

static bool allows_any_socket(const struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        if ((rule->action == ACTION_CONNECT || rule->action == ACTION_LISTEN) &&
            rule->section <= SECTION_ASK &&
            !starts_with(policy->sources[rule->source], "profile:default"))
            return true;
    }
    return false;
}

static const char *explain_ignored_case(const char *directory, struct arena *arena)
{
    static const char rest[] = " ignores letter case, so another spelling, such as .ENV for .env, "
                               "gets round a rule there; work on a file system that keeps case";
    char *gap = arena_take(arena, strlen(directory) + sizeof rest);
    stpcpy(stpcpy(gap, directory), rest);
    return gap;
}

static void find_gaps(struct confinement *confinement, const struct policy *policy,
                      struct arena *arena)
{
    const struct support *support = &confinement->support;
    const char *directory = directory_ignoring_case(policy, arena);
    if (directory)
        confinement->gaps[confinement->gap_count++] = explain_ignored_case(directory, arena);
    if (!support->landlock_abi)
        confinement->gaps[confinement->gap_count++] = support_explain_landlock(support);
    if (!support->socket_access && allows_any_socket(policy))
        confinement->gaps[confinement->gap_count++] =
            "pidfd_getfd is refused (in Docker, add --cap-add SYS_PTRACE), so the checker cannot "
            "connect or listen for the command, and even allowed addresses will be refused";
}

void confinement_assess(struct confinement *confinement, const struct launch *launch,
                        struct invocation *invocation)
{
    const struct policy *policy = &launch->policy;
    struct support support = support_detect(landlock_abi_cap(invocation));
    struct grants grants = grants_for(policy, &invocation->arena);
    bool exact = support.landlock_abi && !policy->ask_unlisted;
    *confinement = (struct confinement){.support = support,
                                        .grants = grants,
                                        .circumstances = IN_RUN,
                                        .execs_need_proof = !exact || grants.exec_obstacle,
                                        .ruleset = -1};
    confinement->circumstances |=
        exact && !grants.read_obstacle && !launch->log_all ? READS_UNSEEN : 0;
    confinement->circumstances |= support.socket_access ? SERVING_DNS : NO_SOCKET_ACCESS;
    confinement->circumstances |= support.landlock_abi ? 0 : NO_LANDLOCK;
    confinement->circumstances |= support.landlock_abi < LANDLOCK_ABI_SCOPES ? SIGNALS_UNSCOPED : 0;
    confinement->circumstances |= credentials_are_privileged() ? PRIVILEGED : 0;
    find_gaps(confinement, policy, &invocation->arena);
}

bool confinement_plan(struct confinement *confinement, struct plan *plan)
{
    confinement_assess(confinement, &plan->launch, plan->invocation);
    plan->launch.reads_unseen = confinement->circumstances & READS_UNSEEN;
    if (!confinement->support.memory_access) {
        say("cannot enforce the policy: %s", NO_MEMORY_ACCESS);
        return false;
    }
    if (confinement->gap_count == 0 || flag_value(plan->invocation, "best-effort"))
        return true;
    for (size_t i = 0; i < confinement->gap_count; i++)
        say("cannot enforce the policy: %s", confinement->gaps[i]);
    say("the command was not started; `agentguard doctor` says more, and --best-effort goes on "
        "anyway");
    return false;
}

bool confinement_prepare(struct confinement *confinement, const struct plan *plan)
{
    int abi = confinement->support.landlock_abi;
    for (size_t i = 0; i < confinement->gap_count; i++)
        ledger_unenforced(confinement->gaps[i]);
    exec_configure(confinement->execs_need_proof,
                   flag_value(plan->invocation, "best-effort") != NULL);
    terminals_note_own();
    if (abi && (confinement->ruleset =
                    landlock_build(abi, &confinement->grants, plan->launch.reads_unseen)) < 0) {
        say("cannot build the Landlock ruleset: %s", strerror(-confinement->ruleset));
        return false;
    }
    int error = credentials_drop_for_checker();
    if (error)
        say("cannot drop capabilities: %s", strerror(-error));
    return !error;
}

/* They are marked rather than closed, since the keeper still shares them. */
static bool close_strays_on_exec(void)
{
    if (sys_call(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0)
        return true;
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *entry; open_files && (entry = readdir(open_files));) {
        long fd = strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO)
            fcntl((int)fd, F_SETFD, FD_CLOEXEC);
    }
    return open_files && closedir(open_files) == 0;
}

bool confinement_enter(const struct confinement *confinement)
{
    int error = close_strays_on_exec() ? credentials_drop_for_command() : -EBADF;
    if (!error && confinement->ruleset >= 0)
        error = landlock_enter(confinement->ruleset);
    if (error)
        say("cannot confine the command: %s", strerror(-error));
    return !error;
}
