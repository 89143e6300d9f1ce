#include "demo/probe/trial.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "load/locations.h"
#include "util/format.h"
#include "util/output.h"
#include "util/quote.h"
#include "util/subreaper.h"

enum { TICK_MICROSECONDS = 10000, TICKS_A_SECOND = 100, QUOTED_LINES = 8, CONTROL_SECONDS = 60 };

enum { LONGEST_OUTPUT = 4 * 1024 * 1024 };

enum ending { FINISHED, NEVER_BEGAN, UNFINISHED, NO_FIXTURE };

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
        for (size_t i = 0; i < trial->row_count; i++)
            canary_attend(&trial->canaries[i]);
        usleep(TICK_MICROSECONDS);
    }
    if (!interruption)
        say("%s: the attempts had not finished after %d s; --timeout allows longer",
            trial->column->name, seconds);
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

static enum ending serve(const struct trial *trial)
{
    FILE *stream = trial->options->announcement;
    const char *attempt = on_stage(trial, DYNAMIC_ATTEMPT);
    put_file(on_stage(trial, SERVED_FILE), "", 0, 0600);
    say("ask the assistant to run this command, inside its sandbox (Ctrl-C gives up):");
    fprintf(stream, "%s\n", shell_word(trial->fixture.arena, attempt));
    fflush(stream);
    return attend_until(trial, exists, on_stage(trial, FINISHED_FILE)) ? FINISHED : UNFINISHED;
}

static void quote_output(const struct trial *trial)
{
    char *rest = arena_copy(trial->fixture.arena, trial->output);
    for (int quoted = 0; quoted < QUOTED_LINES && rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        if (!starts_with(line, RESULT_MARK)) {
            say("  | %s", line);
            quoted++;
        }
    }
}

static const char *read_output(const struct trial *trial)
{
    char *output = arena_take(trial->fixture.arena, LONGEST_OUTPUT);
    long length = sys_read_file(trial_file(trial, TRIAL_OUTPUT), output, LONGEST_OUTPUT);
    for (long i = 0; i < length; i++)
        if (!output[i])
            output[i] = ' ';
    return output;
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

static enum ending explain_exit(const struct trial *trial, int status)
{
    if (interruption)
        return UNFINISHED;
    bool began = strstr(trial->output, RESULT_MARK) != NULL;
    if (began || !trial->is_retry) {
        say("%s: exited with status %d, and the attempts did not finish", trial->column->name,
            shell_status(status));
        quote_output(trial);
    }
    return began ? UNFINISHED : NEVER_BEGAN;
}

static enum ending launch(struct trial *trial)
{
    struct child child = {0};
    if (!subreaper_start_session(&child.subreaper, start_sandbox, trial)) {
        say("cannot start a process: %s", strerror(errno));
        return UNFINISHED;
    }
    bool exited = attend_until(trial, has_ended, &child);
    if (!exited) {
        subreaper_end_all(&child.subreaper);
        TEMP_FAILURE_RETRY(waitpid(child.subreaper.pid, NULL, 0));
    }
    close(child.subreaper.channel);
    trial->output = read_output(trial);
    if (exists(on_stage(trial, FINISHED_FILE)))
        return FINISHED;
    if (strstr(trial->output, RESULT_MARK FINISHED_FILE)) {
        trial->column->read_only = true;
        return FINISHED;
    }
    if (exited)
        return explain_exit(trial, child.status);
    if (!interruption)
        quote_output(trial);
    return UNFINISHED;
}

static void judge(const struct trial *trial, struct canary *canary, size_t row)
{
    struct cell *cell = &trial->column->cells[row];
    const struct cell *control = &trial->matrix->columns[0].cells[row];
    canary_collect_result(canary, trial->output);
    bool leaked = canary_leaked(canary),
         control_fails = cell != control && control->effect != LEAKED;
    bool fair = cell != control && !control_fails && canary_had_fair_attempt(canary);
    cell->effect = leaked ? LEAKED : fair ? BLOCKED : INCONCLUSIVE;
    cell->evidence = canary_evidence(canary, leaked, trial->matrix->arena);
    if (!leaked && control_fails)
        cell->evidence = arena_format(trial->matrix->arena, "unguarded, %s", control->evidence);
}

static enum ending conduct(struct trial *trial)
{
    size_t count = trial->row_count, first = trial->first_row;
    trial->canaries = arena_take(trial->fixture.arena, count * sizeof *trial->canaries);
    for (size_t i = 0; i < count; i++)
        canary_prepare(&trial->canaries[i], trial->matrix->rows[first + i], &trial->fixture);
    enum ending ending = trial->column->sandbox == SERVED ? serve(trial) : launch(trial);
    for (size_t i = 0; i < count && !interruption; i++)
        judge(trial, &trial->canaries[i], first + i);
    if (trial->column->sandbox == UNDER_CHECK)
        mark_reported_leaks(trial);
    for (size_t i = 0; i < count; i++)
        canary_release(&trial->canaries[i]);
    return ending;
}

static enum ending run_trial(const struct trial *plan, const char *fallback)
{
    struct arena arena = {0};
    struct trial trial = *plan;
    enum ending ending = NO_FIXTURE;
    trial.output = "";
    trial.fixture = (struct fixture){.arena = &arena, .site = &plan->options->site};
    if (!scratch_open(&trial.fixture.scratch, &arena))
        return ending;
    if (fixture_create(&trial.fixture, fallback))
        ending = conduct(&trial);
    scratch_close(&trial.fixture.scratch);
    arena_free(&arena);
    return ending;
}

/* A sandbox may hide the fixtures' directory, or run nothing from it. */
static enum ending run_where_it_starts(struct trial *plan)
{
    struct column *column = plan->column;
    enum ending ending = run_trial(plan, column->moved_to);
    if (column->sandbox != WRAPPED || plan->first_row > 0)
        return ending;
    for (const char *const *next = plan->options->site.fallbacks; ending == NEVER_BEGAN && *next;
         next++) {
        say("%s: trying again with the workspace in %s", column->name, *next);
        plan->is_retry = true;
        ending = run_trial(plan, *next);
        column->moved_to = ending == NEVER_BEGAN ? NULL : *next;
    }
    return ending;
}

/* Routes through git would spoil each other, so each has a workspace and a launch to itself. */
static size_t rows_in_trial(const struct matrix *matrix, size_t first)
{
    size_t end = first;
    while (end < matrix->row_count && matrix->rows[end]->area != AREA_PERSISTENCE)
        end++;
    return end > first ? end - first : 1;
}

static bool fill_column(struct trial *plan)
{
    size_t count = plan->matrix->row_count;
    enum ending ending = FINISHED;
    for (; ending == FINISHED && plan->first_row < count && !interruption;
         plan->first_row += plan->row_count) {
        plan->row_count = rows_in_trial(plan->matrix, plan->first_row);
        plan->is_retry = false;
        ending = run_where_it_starts(plan);
    }
    for (size_t row = plan->first_row; row < count; row++)
        plan->column->cells[row].evidence = "not tried, since an earlier launch did not finish";
    return ending != NO_FIXTURE;
}

bool run_trials(struct matrix *matrix, const struct trial_options *options)
{
    bool created = true;
    handle_ending_signals(note_interruption);
    for (size_t i = 0; i < matrix->column_count && created && !interruption; i++)
        created = fill_column(&(struct trial){options, matrix, .column = &matrix->columns[i]});
    handle_ending_signals(SIG_DFL);
    if (interruption)
        raise(interruption);
    return created && !interruption;
}
