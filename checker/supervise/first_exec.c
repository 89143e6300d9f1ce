#include "supervise/first_exec.h"

#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/status.h"
#include "load/inject.h"
#include "syscalls/hook_message.h"
#include "syscalls/judge.h"
#include "syscalls/search.h"
#include "util/output.h"
#include "util/own_files.h"

struct attempt {
    const struct startup *startup;
    struct log *log;
    struct judgement judgement;
    const char *refused, *grounds; /* of the first program that the policy did not allow */
    char buffer[RECORD_SIZE];
};

static void log_directly(struct attempt *attempt, const struct finding *finding)
{
    bool allowed = finding->verdict.answer == ANSWER_ALLOW;
    log_request(attempt->log, &(struct record){.pid = getpid(),
                                               .parent = getppid(),
                                               .program = own_program(attempt->startup->arena),
                                               .call = "execve",
                                               .finding = finding,
                                               .outcome = allowed ? OUTCOME_ALLOW : OUTCOME_DENY});
}

static int refuse(struct attempt *attempt, const struct finding *finding)
{
    const struct launch *launch = &attempt->startup->launch;
    struct text line = TEXT_OVER(attempt->buffer);
    text_add_denial(&line, &launch->policy, finding);
    if (!launch->quiet)
        fputs(line.data, stderr);
    if (launch->layer == LAYER_SHIM)
        log_directly(attempt, finding);
    else
        hook_send_denial(&launch->policy, "execve", finding);
    return -EACCES;
}

static void announce_unchecked(struct attempt *attempt)
{
    const struct launch *launch = &attempt->startup->launch;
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
    log_write(attempt->log, &text);
}

static char **without_preload(const struct startup *startup)
{
    struct arena *arena = startup->arena;
    struct serialized serialized;
    serialized_find(&serialized, startup->environment, arena);
    struct injection injection = {&serialized, startup->launch.library, false, NULL};
    void *space = arena_take(arena, injection_size(&injection, startup->environment));
    return injection_apply(&injection, startup->environment, space);
}

static void remember_refusal(struct attempt *attempt, const struct finding *finding)
{
    struct arena *arena = attempt->startup->arena;
    struct text grounds = TEXT_OVER(attempt->buffer);
    text_add_grounds(&grounds, &attempt->startup->launch.policy, &finding->verdict);
    attempt->refused = arena_copy(arena, finding->resolved);
    attempt->grounds = arena_copy(arena, grounds.data);
}

static int try_command(struct attempt *attempt, const char *path, char *const *argv)
{
    const struct startup *startup = attempt->startup;
    enum layer layer = startup->launch.layer;
    struct call call;
    call_decode(&call, call_row_for(SYS_execve), (const long[6]){(long)path, (long)argv});
    attempt->judgement.program = PROGRAM_UNKNOWN;
    int error = judge_file_call(&attempt->judgement, &call);
    const struct finding *objection = judgement_objection(&attempt->judgement);
    if (objection && !attempt->refused)
        remember_refusal(attempt, objection);
    else if (!error && !objection && attempt->refused)
        say("%s may not run (%s), so %s runs in its place", attempt->refused, attempt->grounds,
            path);
    if (error || (objection && layer != LAYER_RUN))
        return error ? error : refuse(attempt, objection);
    if (layer == LAYER_SHIM)
        announce_unchecked(attempt);
    bool preload = program_takes_preload(attempt->judgement.program, layer != LAYER_SHIM);
    do
        error = (int)sys_call(SYS_execve, path, argv,
                              preload ? startup->environment : without_preload(startup));
    while (error == -EINTR);
    return error;
}

static int try_path(void *context, const char *path)
{
    struct attempt *attempt = context;
    char **argv = attempt->startup->argv;
    int error = try_command(attempt, path, argv);
    if (error != -ENOEXEC)
        return error;
    size_t count = 0;
    while (argv[count])
        count++;
    char **script = arena_take(attempt->startup->arena, (count + 2) * sizeof *script);
    memcpy(script + 1, argv, count * sizeof *script);
    script[0] = _PATH_BSHELL;
    script[1] = (char *)path;
    return try_command(attempt, script[0], script);
}

int first_exec(const struct startup *startup, struct log *log)
{
    static const struct caller own_caller;
    struct attempt *attempt = arena_take(startup->arena, sizeof *attempt);
    attempt->log = log;
    attempt->startup = startup;
    attempt->judgement.policy = &startup->launch.policy;
    attempt->judgement.caller = &own_caller;
    int error = -search_path(startup->argv[0], getenv("PATH"), try_path, attempt);
    if (error == EACCES && attempt->refused && startup->launch.quiet)
        say("cannot run %s: the policy denies exec %s (%s)", startup->argv[0], attempt->refused,
            attempt->grounds);
    else
        say("cannot run %s: %s", startup->argv[0], strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_REFUSED;
}
