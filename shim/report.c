#include "report.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/repeats.h"
#include "base/visible.h"
#include "log_file.h"
#include "record/change.h"
#include "record/expected.h"
#include "state.h"
#include "stderr.h"
#include "syscalls/copy_notice.h"
#include "syscalls/hook_message.h"
#include "syscalls/judge_git.h"
#include "syscalls/judge_unenforced.h"

enum { SEEN_SLOTS = 1024, LOG_TAIL_BYTES = 128 * 1024, MOST_DENIALS_TOLD = 100 };

static unsigned times_seen(unsigned kind, const char *target)
{
    static _Atomic uint64_t seen[SEEN_SLOTS];
    return repeats_count(seen, SEEN_SLOTS, kind, target);
}

static void print_line(const struct text *line)
{
    if (!shim_launch()->quiet)
        print_to_stderr(line->data, line->length);
}

static void append_to_log(struct text *record, bool denial)
{
    const char *log = shim_launch()->log;
    record_end(record);
    int error = log_file_append(log, record, denial);
    if (error && times_seen(ACTION_COUNT, log) == 0)
        print_failure("records are being lost from the log", log, -error);
}

/* Threads that race here write the same bytes. */
static const char *own_program(void)
{
    static char path[PATH_MAX];
    static atomic_bool known IN_FIRST_PAGE;
    if (!known)
        known = sys_readlink(AT_FDCWD, "/proc/self/exe", path, sizeof path) > 0;
    return known ? path : program_invocation_name;
}

/* A parent decodes the rules, and looks into /proc, once for all its children. */
static void before_fork(void)
{
    if (shim_launch()->log[0] && !shim_is_supervised())
        own_program();
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(before_fork, NULL, NULL);
}

static void log_request(struct scratch *scratch, const char *call, const struct request *request,
                        pid_t child)
{
    struct text text = TEXT_OVER(scratch->text);
    bool allowed = request->verdict.kind == VERDICT_ALLOW;
    struct record record = {.pid = child ? child : getpid(),
                            .program = own_program(),
                            .call = call,
                            .request = request,
                            .verdict = allowed ? LOGGED_ALLOW : LOGGED_DENY};
    if (request->action == ACTION_EXEC)
        record.parent = child ? getpid() : getppid();
    record_format(&text, shim_launch(), &record);
    append_to_log(&text, !allowed);
}

/* A person who has left the workspace with `cd` expects the files at hand to be open. */
static void add_workspace_reminder(struct text *line, const struct request *request)
{
    static atomic_flag reminded = ATOMIC_FLAG_INIT;
    const char *workspace = shim_launch()->policy.workspace;
    char *here = line->data + line->size / 2;
    if (shim_is_supervised() || request->verdict.rule ||
        sys_call(SYS_getcwd, here, line->size / 2) < 0 || path_within(here, workspace) ||
        !path_within(request->resolved, here) || atomic_flag_test_and_set(&reminded))
        return;
    text_add(line, "agentguard: the workspace is still ");
    text_add_visible(line, workspace);
    text_add(line, "; AGENTGUARD_WORKSPACE, set at the launch, names another\n");
}

/* By pid, since a forked child inherits the counts, and has been told nothing. */
static bool is_due(const struct request *request)
{
    static _Atomic uint64_t told[SEEN_SLOTS], last_process;
    static atomic_uint lines;
    unsigned process = (unsigned)getpid();
    if (atomic_exchange(&last_process, process) != process)
        lines = 0;
    unsigned kind = process * ACTION_COUNT + request->action;
    return repeats_count(told, SEEN_SLOTS, kind, request->resolved) == 0 &&
           lines++ < MOST_DENIALS_TOLD;
}

static void explain_denial(struct scratch *scratch, const struct request *request)
{
    const struct launch *launch = shim_launch();
    bool is_for_agent = launch->policy.explains_to_process;
    if ((launch->quiet && !is_for_agent) || denial_is_expected(&launch->policy, request) ||
        !is_due(request))
        return;
    /* Nothing is held for the exit that check's summary will show, or that --quiet would not. */
    if ((launch->quiet || shim_is_supervised()) && terminal_is_drawn_on(STDERR_FILENO))
        return;
    struct text line = TEXT_OVER(scratch->text);
    text_add_denial(&line, &launch->policy, request);
    add_workspace_reminder(&line, request);
    if (is_for_agent)
        text_add(&line,
                 "agentguard: " DO_NOT_RETRY " `agentguard why` shows the user what to allow.\n");
    print_to_stderr(line.data, line.length);
}

int report_if_denied(struct scratch *scratch, const char *call)
{
    const struct launch *launch = shim_launch();
    const struct request *request = strictest_request(&scratch->judged);
    if (!request)
        return 0;
    unsigned repeats = times_seen(request->action, request->resolved);
    explain_denial(scratch, request);
    if (shim_is_supervised())
        hook_send_denial(&launch->policy, call, request);
    else if (launch->log[0] && repeats < REPEATS_LOGGED)
        log_request(scratch, call, request, 0);
    return -EACCES;
}

/* Git would go on, and end with status 0. At this signal it removes its locks. */
static void stop_git(struct scratch *scratch, const struct call *call)
{
    static const char words[] =
        "agentguard: git was stopped part of the way; `git status` shows what "
        "it changed. `agentguard run` lets it finish, or takes it all back\n";
    report_if_denied(scratch, call->row->name);
    print_to_stderr(words, strlen(words));
    sys_call(SYS_kill, getpid(), SIGTERM);
}

void report_unfinished_work(struct scratch *scratch, const struct call *call, int error)
{
    struct text line = TEXT_OVER(scratch->text);
    if (error == -EXDEV && text_add_copy_notice(&line, &scratch->judged))
        print_line(&line);
    if (!error && git_is_left_unfinished(&scratch->judged))
        stop_git(scratch, call);
}

/* Only what is logged after it has succeeded, or changes nothing, so that no failure is left over.
 */
static bool repeats_itself(const char *call, const struct request *request)
{
    return request->action != ACTION_EXEC && change_made_by(call) == CHANGE_WRITTEN &&
           times_seen(ACTION_COUNT + 1 + request->action, request->resolved) >= REPEATS_LOGGED;
}

void report_allowed(struct scratch *scratch, const char *call, pid_t child)
{
    const struct launch *launch = shim_launch();
    const struct judged_call *judged = &scratch->judged;
    for (size_t i = 0; i < judged->count && launch->log[0] && !shim_is_supervised(); i++)
        if (record_is_wanted(launch, &judged->requests[i]) &&
            !repeats_itself(call, &judged->requests[i]))
            log_request(scratch, call, &judged->requests[i], child);
}

void report_failure(const char *name, const struct call *call, int error)
{
    if (shim_is_supervised() || !shim_launch()->log[0] || call_has(call, CALL_ON_SOCKET))
        return;
    SCRATCH(scratch);
    judge_unenforced_call(&scratch->judged, call);
    for (size_t i = 0; i < scratch->judged.count; i++) {
        struct text text = TEXT_OVER(scratch->text);
        struct record record = {.pid = getpid(),
                                .program = own_program(),
                                .call = name,
                                .request = &scratch->judged.requests[i]};
        record_failure(&text, shim_launch(), &record, error);
        append_to_log(&text, false);
    }
}

int report_verdict(struct scratch *scratch, const char *call, int error)
{
    if (!error && !(error = report_if_denied(scratch, call)))
        report_allowed(scratch, call, 0);
    return error;
}

/* Processes share nothing but the log, so its end is where to see what another has said. */
static bool logged_lately(const struct text *event)
{
    const struct launch *launch = shim_launch();
    const char *news = strstr(event->data, "\"event\":");
    char *tail = event->data + event->length + 1;
    struct stat status;
    if (event->size - event->length <= LOG_TAIL_BYTES + 1 ||
        sys_stat(AT_FDCWD, launch->log, &status, 0) < 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = sys_open(AT_FDCWD, launch->log, O_RDONLY, 0);
    if (fd < 0)
        return false;
    off_t from = status.st_size > LOG_TAIL_BYTES ? status.st_size - LOG_TAIL_BYTES : 0;
    long length = sys_call(SYS_pread64, fd, tail, LOG_TAIL_BYTES, from);
    sys_close(fd);
    tail[length < 0 ? 0 : length] = '\0';
    for (const char *line; (line = strsep(&tail, "\n"));)
        if (strstr(line, news) && strstr(line, launch->id))
            return true;
    return false;
}

void report_out_of_reach(struct scratch *scratch)
{
    const struct launch *launch = shim_launch();
    const struct request *request = &scratch->judged.requests[0];
    const char *cause = program_escape_cause(scratch->judged.program);
    if (!cause || shim_is_supervised())
        return;
    const char *program = request->interpreter ? request->interpreter : request->resolved;
    struct text text = TEXT_OVER(scratch->text);
    record_out_of_reach(&text, launch->id, getpid(), program, cause);
    if (times_seen(ACTION_COUNT, program) > 0 || logged_lately(&text))
        return;
    if (launch->log[0])
        append_to_log(&text, false);
    text_cut(&text, 0);
    text_add_out_of_reach(&text, program, cause);
    print_line(&text);
}

void report_hooked(const struct scratch *scratch)
{
    for (size_t i = 0; i < scratch->judged.count && shim_is_supervised(); i++)
        hook_send_judged(scratch->judged.requests[i].resolved);
}
