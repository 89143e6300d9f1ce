#include "report.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "calls/tell.h"
#include "state.h"

enum { SEEN_SLOTS = 1024, SEEN_PROBES = 8, REPEATS_LOGGED = 100 };

/* Past this size the log takes no more denials, so that a flood cannot fill the disk. */
#define LOG_DENIAL_LIMIT (64L * 1024 * 1024)

/* How often this has been counted before. Each slot holds a hash above an 8-bit count. */
static unsigned times_seen(unsigned kind, const char *target)
{
    static _Atomic uint64_t seen[SEEN_SLOTS];
    uint64_t hash = hash_bytes(HASH_SEED + kind, target, strlen(target));
    size_t home = hash % SEEN_SLOTS, slot = home;
    for (size_t i = 0; i < SEEN_PROBES && seen[slot] && seen[slot] >> 8 != hash >> 8; i++)
        slot = (slot + 1) % SEEN_SLOTS;
    unsigned count = seen[slot] >> 8 == hash >> 8 ? seen[slot] & UINT8_MAX : 0;
    seen[slot] = (hash >> 8 << 8) | (count < UINT8_MAX ? count + 1 : count);
    return count;
}

/* The log is opened for each record, so that the program's descriptors stay its own. */
static void append_to_log(struct text *record, bool denial)
{
    const char *log = shim_launch()->log;
    struct stat status;
    text_add(record, "}\n");
    int fd = sys_open(AT_FDCWD, log, O_WRONLY | O_APPEND | O_CREAT, 0600), error = fd;
    if (fd >= 0) {
        bool flooded = denial && sys_stat(fd, "", &status, AT_EMPTY_PATH) == 0 &&
                       status.st_size > LOG_DENIAL_LIMIT;
        error = flooded ? -EFBIG : sys_write_all(fd, record->data, record->length);
        sys_close(fd);
    }
    if (error && times_seen(ACTION_COUNT, log) == 0)
        print_failure("records are being lost from the log", log, -error);
}

static const char *own_program(struct scratch *scratch)
{
    bool known = sys_readlink(AT_FDCWD, "/proc/self/exe", scratch->program, PATH_MAX) > 0;
    return known ? scratch->program : program_invocation_name;
}

static void log_finding(struct scratch *scratch, const char *call, const struct finding *finding,
                        pid_t child)
{
    struct text text = TEXT_OVER(scratch->text);
    bool allowed = finding->verdict.answer == ANSWER_ALLOW;
    struct record record = {.pid = child ? child : getpid(),
                            .program = own_program(scratch),
                            .call = call,
                            .finding = finding,
                            .outcome = allowed ? OUTCOME_ALLOW : OUTCOME_DENY};
    if (finding->action == ACTION_EXEC)
        record.parent = child ? getpid() : getppid();
    record_format(&text, shim_launch(), &record);
    append_to_log(&text, !allowed);
}

int report_objection(struct scratch *scratch, const char *call)
{
    const struct launch *launch = shim_launch();
    const struct finding *finding = judgement_objection(&scratch->judgement);
    if (!finding)
        return 0;
    unsigned repeats = times_seen(finding->action, finding->resolved);
    if (repeats == 0 && !launch->quiet) {
        struct text line = TEXT_OVER(scratch->text);
        text_add_denial(&line, &launch->policy, finding);
        sys_write_all(STDERR_FILENO, line.data, line.length);
    }
    if (shim_has_checker())
        tell_denial(&launch->policy, call, finding);
    else if (launch->log[0] && repeats < REPEATS_LOGGED)
        log_finding(scratch, call, finding, 0);
    return -EACCES;
}

void report_allowed(struct scratch *scratch, const char *call, pid_t child)
{
    const struct launch *launch = shim_launch();
    const struct judgement *judgement = &scratch->judgement;
    for (size_t i = 0; i < judgement->count && launch->log[0] && !shim_has_checker(); i++)
        if (record_is_wanted(launch, &judgement->findings[i]))
            log_finding(scratch, call, &judgement->findings[i], child);
}

int report_verdict(struct scratch *scratch, const char *call, int error)
{
    if (!error && !(error = report_objection(scratch, call)))
        report_allowed(scratch, call, 0);
    return error;
}

void report_out_of_reach(struct scratch *scratch)
{
    const struct launch *launch = shim_launch();
    const struct finding *finding = &scratch->judgement.findings[0];
    const char *program = finding->interpreter ? finding->interpreter : finding->resolved;
    const char *cause = program_escape_cause(scratch->judgement.program);
    if (!cause || shim_has_checker() || times_seen(ACTION_COUNT, program) > 0)
        return;
    struct text text = TEXT_OVER(scratch->text);
    text_add_out_of_reach(&text, program, cause);
    if (!launch->quiet)
        sys_write_all(STDERR_FILENO, text.data, text.length);
    text_cut(&text, 0);
    record_out_of_reach(&text, launch->id, getpid(), program, cause);
    if (launch->log[0])
        append_to_log(&text, false);
}

void report_hooked(const struct scratch *scratch)
{
    for (size_t i = 0; i < scratch->judgement.count && shim_has_checker(); i++)
        tell_hooked(scratch->judgement.findings[i].resolved);
}
