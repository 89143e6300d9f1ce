#include "launch/first_exec.h"

#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit/audit.h"
#include "calls/judge.h"
#include "calls/search.h"
#include "calls/tell.h"
#include "cli/output.h"
#include "launch/own_files.h"
#include "load/inject.h"

struct attempt {
    const struct plan *plan;
    struct judgement judgement;
    char buffer[RECORD_SIZE];
};

static void log_directly(struct attempt *attempt, const struct finding *finding)
{
    bool allowed = finding->verdict.answer == ANSWER_ALLOW;
    audit_record(&(struct record){.pid = getpid(),
                                  .parent = getppid(),
                                  .program = own_program(&attempt->plan->invocation->arena),
                                  .call = "execve",
                                  .finding = finding,
                                  .outcome = allowed ? OUTCOME_ALLOW : OUTCOME_DENY});
}

static int refuse(struct attempt *attempt, const struct finding *finding)
{
    const struct launch *launch = &attempt->plan->launch;
    struct text line = TEXT_OVER(attempt->buffer);
    text_add_denial(&line, &launch->policy, finding);
    if (!launch->quiet)
        fputs(line.data, stderr);
    if (launch->layer == LAYER_SHIM)
        log_directly(attempt, finding);
    else
        tell_denial(&launch->policy, "execve", finding);
    return -EACCES;
}

static void announce_unchecked(struct attempt *attempt)
{
    const struct launch *launch = &attempt->plan->launch;
    const struct finding *finding = &attempt->judgement.findings[0];
    const char *cause = program_escape_cause(attempt->judgement.program);
    const char *program = finding->interpreter ? finding->interpreter : finding->resolved;
    struct text text = TEXT_OVER(attempt->buffer);
    log_directly(attempt, finding);
    if (!cause)
        return;
    text_add_out_of_reach(&text, program, cause);
    if (!launch->quiet)
        fputs(text.data, stderr);
    text_cut(&text, 0);
    record_out_of_reach(&text, launch->id, getpid(), program, cause);
    audit_write(&text);
}

static char **without_preload(const struct plan *plan)
{
    struct arena *arena = &plan->invocation->arena;
    struct frozen frozen;
    frozen_find(&frozen, plan->environment, arena);
    struct injection injection = {&frozen, plan->launch.library, false, NULL};
    void *space = arena_take(arena, injection_size(&injection, plan->environment));
    return injection_apply(&injection, plan->environment, space);
}

static int try_command(struct attempt *attempt, const char *path, char *const *argv)
{
    const struct plan *plan = attempt->plan;
    enum layer layer = plan->launch.layer;
    struct call call;
    call_decode(&call, call_row_for(SYS_execve), (const long[6]){(long)path, (long)argv});
    attempt->judgement.program = PROGRAM_UNKNOWN;
    int error = judge_file_call(&attempt->judgement, &call);
    const struct finding *objection = judgement_objection(&attempt->judgement);
    if (error || (objection && layer != LAYER_RUN))
        return error ? error : refuse(attempt, objection);
    if (layer == LAYER_SHIM)
        announce_unchecked(attempt);
    bool preload = program_takes_preload(attempt->judgement.program, layer != LAYER_SHIM);
    do
        error = (int)sys_call(SYS_execve, path, argv,
                              preload ? plan->environment : without_preload(plan));
    while (error == -EINTR);
    return error;
}

static int try_path(void *context, const char *path)
{
    struct attempt *attempt = context;
    char **argv = attempt->plan->argv;
    int error = try_command(attempt, path, argv);
    if (error != -ENOEXEC)
        return error;
    size_t count = attempt->plan->invocation->operand_count;
    char **script = arena_take(&attempt->plan->invocation->arena, (count + 2) * sizeof *script);
    memcpy(script + 1, argv, count * sizeof *script);
    script[0] = _PATH_BSHELL;
    script[1] = (char *)path;
    return try_command(attempt, script[0], script);
}

int first_exec(const struct plan *plan)
{
    static const struct viewpoint own_viewpoint;
    static struct attempt attempt;
    attempt.plan = plan;
    attempt.judgement.policy = &plan->launch.policy;
    attempt.judgement.viewpoint = &own_viewpoint;
    int error = -search_path(plan->argv[0], getenv("PATH"), try_path, &attempt);
    say("cannot run %s: %s", plan->argv[0], strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_REFUSED;
}
