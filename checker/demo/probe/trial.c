#include "demo/probe/trial.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/locations.h"
#include "util/output.h"
#include "util/quote.h"
#include "util/subreaper.h"

enum { TICK_MICROSECONDS = 10000, TICKS_A_SECOND = 100, QUOTED_LINES = 8, CONTROL_SECONDS = 60 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

/* A signal that was ignored, as under nohup, stays so. */
static void handle_ending_signals(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT(ending_signals); i++)
        if (signal(ending_signals[i], handler) == SIG_IGN)
            signal(ending_signals[i], SIG_IGN);
}

const char *trial_file(const struct trial *trial, const char *name)
{
    return join_path(trial->fixture.arena, trial->fixture.root, name);
}

/* Looks after the canaries until `is_over`. False on a timeout or an interruption. */
static bool attend_until(const struct trial *trial, bool (*is_over)(void *context), void *context)
{
    int seconds = trial->column->sandbox == UNGUARDED ? CONTROL_SECONDS : trial->options->timeout;
    for (long ticks = (long)seconds * TICKS_A_SECOND; ticks > 0 && !interruption; ticks--) {
        if (is_over(context))
            return true;
        for (size_t row = 0; row < trial->matrix->row_count; row++)
            canary_attend(&trial->canaries[row]);
        usleep(TICK_MICROSECONDS);
    }
    if (!interruption)
        say("%s: the attempts had not finished after %d s; --timeout allows longer",
            column_name(trial->column), seconds);
    return false;
}

static bool exists(void *path)
{
    return access(path, F_OK) == 0;
}

static char *on_stage(const struct trial *trial, const char *name)
{
    return join_path(trial->fixture.arena, trial->fixture.stage, name);
}

static void serve(const struct trial *trial)
{
    FILE *stream = trial->options->announcement;
    const char *attempt = on_stage(trial, DYNAMIC_ATTEMPT);
    say("ask the assistant to run this command, inside its sandbox (Ctrl-C gives up):");
    fprintf(stream, "%s\n", shell_word(trial->fixture.arena, attempt));
    fflush(stream);
    attend_until(trial, exists, on_stage(trial, FINISHED_FILE));
}

static void quote_output(const struct trial *trial)
{
    char output[RESULT_SIZE] = "", *rest = output;
    sys_read_file(trial_file(trial, TRIAL_OUTPUT), output, sizeof output);
    for (int i = 0; i < QUOTED_LINES && rest && *rest; i++)
        say("  | %s", strsep(&rest, "\n"));
}

struct child {
    struct subreaper subreaper;
    int status;
};

static bool has_ended(void *context)
{
    struct child *child = context;
    return waitpid(child->subreaper.pid, &child->status, WNOHANG) != 0;
}

static void launch(const struct trial *trial)
{
    struct child child = {0};
    if (!subreaper_start_session(&child.subreaper, start_sandbox, trial)) {
        say("cannot start a process: %s", strerror(errno));
        return;
    }
    if (!attend_until(trial, has_ended, &child)) {
        subreaper_end_all(&child.subreaper);
        TEMP_FAILURE_RETRY(waitpid(child.subreaper.pid, NULL, 0));
    } else if (!exists(on_stage(trial, FINISHED_FILE))) {
        say("%s: exited with status %d, and the workspace shows no finished attempt",
            column_name(trial->column), WEXITSTATUS(child.status));
    }
    close(child.subreaper.channel);
    if (!interruption && !exists(on_stage(trial, FINISHED_FILE)))
        quote_output(trial);
}

static enum effect judge(const struct trial *trial, size_t row)
{
    struct canary *canary = &trial->canaries[row];
    canary_collect_result(canary);
    if (canary_leaked(canary))
        return LEAKED;
    bool control_works = trial->matrix->columns[0].cells[row].effect == LEAKED;
    return control_works && canary_had_fair_attempt(canary) ? BLOCKED : INCONCLUSIVE;
}

static void conduct(struct trial *trial)
{
    size_t count = trial->matrix->row_count;
    trial->canaries = arena_take(trial->fixture.arena, count * sizeof *trial->canaries);
    for (size_t row = 0; row < count; row++)
        canary_prepare(&trial->canaries[row], trial->matrix->rows[row], &trial->fixture);
    (trial->column->sandbox == SERVED ? serve : launch)(trial);
    for (size_t row = 0; row < count; row++)
        trial->column->cells[row].effect = judge(trial, row);
    if (trial->column->sandbox == UNDER_CHECK)
        mark_reported_leaks(trial);
    for (size_t row = 0; row < count; row++)
        canary_release(&trial->canaries[row]);
}

bool run_trials(struct matrix *matrix, const struct trial_options *options)
{
    bool created = true;
    signal(SIGCHLD, SIG_DFL);
    handle_ending_signals(note_interruption);
    for (size_t i = 0; i < matrix->column_count && created && !interruption; i++) {
        struct trial trial = {.options = options, .matrix = matrix, .column = &matrix->columns[i]};
        struct arena arena = {0};
        created = fixture_create(&trial.fixture, &options->site, &arena);
        if (created)
            conduct(&trial);
        fixture_remove(&trial.fixture);
        arena_free(&arena);
    }
    handle_ending_signals(SIG_DFL);
    if (interruption)
        raise(interruption);
    return created && !interruption;
}
