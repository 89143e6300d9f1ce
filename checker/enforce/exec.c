#include "enforce/exec.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/sys.h"
#include "launch/process.h"
#include "watch/cause.h"
#include "watch/ledger.h"
#include "watch/workers.h"

enum { COMMAND_LINE_BYTES = 8 * 1024 * 1024 };

/* Kernel-internal: the call starts again, whatever stopped it. */
enum { ERESTARTNOINTR = 513 };

static bool proof_needed, proof_optional;

void exec_configure(bool needs_proof, bool best_effort)
{
    proof_needed = needs_proof;
    proof_optional = best_effort;
}

static bool policy_has_commands(const struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].action == ACTION_COMMAND)
            return true;
    return false;
}

/* A script's interpreter gets its own words in front, so the two are compared from the end. */
static bool has_judged_arguments(pid_t pid, const struct finding *judged)
{
    char *line = sys_map(COMMAND_LINE_BYTES);
    long left = line ? sys_read_file(proc_path(pid, "cmdline").text, line, COMMAND_LINE_BYTES) : -1;
    size_t count = 0, first = judged->interpreter ? 1 : 0;
    while (judged->argv[count])
        count++;
    bool same = left >= 0, empty = count == 0;
    while (same && count-- > first) {
        long size = (long)strlen(judged->argv[count]) + 1;
        same = (left -= size) >= 0 && memcmp(line + left, judged->argv[count], (size_t)size) == 0;
    }
    long allowance = judged->interpreter ? SHEBANG_SIZE + PATH_MAX : empty;
    sys_unmap(line, COMMAND_LINE_BYTES);
    return same && left <= allowance;
}

/* The kernel has also mapped whichever loader the program named. */
static bool maps_only_readable_files(const struct policy *policy, pid_t pid, const char *program)
{
    char line[PATH_MAX + 128];
    FILE *map = fopen(proc_path(pid, "maps").text, "re");
    bool readable = map != NULL;
    while (readable && fgets(line, sizeof line, map)) {
        char *path = strchr(line, '/');
        line[strcspn(line, "\n")] = '\0';
        if (!path || strcmp(path, program) == 0)
            continue;
        struct verdict verdict = decide_path(policy, ACTION_READ, path);
        readable = verdict.answer == ANSWER_ALLOW ||
                   (!verdict.rule && starts_with(last_component(path), "ld-"));
    }
    if (map)
        fclose(map);
    return readable;
}

static bool is_what_was_judged(struct notice *notice, pid_t pid, struct place *running)
{
    const struct policy *policy = notice->judgement.policy;
    const struct finding *judged = &notice->judgement.findings[0];
    const char *expected = judged->interpreter ? judged->interpreter : judged->resolved;
    if (resolve(running, &(struct viewpoint){0}, AT_FDCWD, proc_path(pid, "exe").text,
                RESOLVE_FOLLOW, &notice->judgement.space) < 0)
        return !proof_needed;
    /* Only binfmt_misc has reason to start another program than the one named. */
    if (strcmp(running->path, expected) != 0) {
        enum program_kind kind = notice->judgement.program;
        return (kind == PROGRAM_UNKNOWN || kind == PROGRAM_FOREIGN_ARCHITECTURE) &&
               decide_exec(policy, running->path, judged->argv).answer == ANSWER_ALLOW &&
               !policy_has_commands(policy);
    }
    return !proof_needed || ((!policy_has_commands(policy) || has_judged_arguments(pid, judged)) &&
                             maps_only_readable_files(policy, pid, running->path));
}

static void end_impostor(struct notice *notice, pid_t pid, const struct place *running)
{
    kill(pid, SIGKILL);
    struct finding finding = {.action = ACTION_EXEC,
                              .requested = notice->call.path[0],
                              .resolved = running->path,
                              .verdict =
                                  verdict_because(ANSWER_DENY, "not what was judged; killed")};
    ledger_note(notice, &finding, OUTCOME_DENY, NULL);
}

/* The first stop is the new program's, or else the old one's on its way back from a failed exec. */
static void await_outcome(struct notice *notice)
{
    struct place running;
    int status;
    for (;;) {
        pid_t pid = waitpid(-1, &status, __WALL | __WNOTHREAD);
        if (pid < 0 && errno == EINTR)
            continue;
        if (pid < 0 || !WIFSTOPPED(status))
            return;
        int event = status >> 16;
        if (event == PTRACE_EVENT_EXEC && !is_what_was_judged(notice, pid, &running))
            end_impostor(notice, pid, &running);
        else if (ptrace(PTRACE_DETACH, pid, NULL, event ? 0L : (long)WSTOPSIG(status)) == 0)
            return;
    }
}

static long go_on_unproved(struct notice *notice)
{
    if (!proof_needed)
        return REPLY_CONTINUE;
    if (!proof_optional) {
        ledger_refusal(notice, "an exec that cannot be traced",
                       "a debugger inside hides what really starts; --best-effort allows that");
        return -EPERM;
    }
    static atomic_flag mentioned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&mentioned))
        ledger_unenforced(
            "an exec could not be traced, so a race may have started another program");
    return REPLY_CONTINUE;
}

static bool is_traced_by_checker(pid_t thread)
{
    char status[STATUS_TEXT_SIZE];
    process_read_status(thread, status);
    pid_t tracer = (pid_t)strtol(status_field(status, "TracerPid"), NULL, 10);
    return tracer > 0 && process_of_thread(tracer) == getpid();
}

/* The lock means that a thread which the checker traces has also been asked to stop. */
static bool go_on_traced(struct notice *notice)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    long options = PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    pthread_mutex_lock(&lock);
    bool traced = ptrace(PTRACE_SEIZE, notice->thread, NULL, options) == 0;
    if (traced) {
        notice_reply(notice, REPLY_CONTINUE);
        ptrace(PTRACE_INTERRUPT, notice->thread, NULL, NULL);
    }
    pthread_mutex_unlock(&lock);
    return traced;
}

long exec_for_target(struct notice *notice)
{
    notice_program(notice); /* while it is still the old one */
    cause_forget(notice->thread);
    if (go_on_traced(notice)) {
        workers_hand_over(notice);
        await_outcome(notice);
        return REPLY_SENT;
    }
    /* Its last exec failed, and it is back before that one's stop. It takes the stop, and retries.
     */
    if (is_traced_by_checker(notice->thread))
        return -ERESTARTNOINTR;
    return notice_is_live(notice) ? go_on_unproved(notice) : -EINTR;
}
