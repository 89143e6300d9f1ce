#include "approval/alert.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "approval/outside_program.h"
#include "base/clock.h"
#include "base/repeats.h"
#include "base/suggest.h"
#include "base/sys.h"
#include "policy/wording.h"
#include "util/say.h"
#include "util/subreaper.h"
#include "util/thread.h"

enum {
    QUESTION_GAP_MS = 5 * 1000,
    DENIAL_GAP_MS = 60 * 1000,
    PATIENCE_MS = 10 * 1000, /* with a program, or a stopped terminal */
    FINISHING_MS = 2000,
    TEXT_SIZE = 200,
    SEEN_SLOTS = 4096,
};

enum way { WAY_OFF, WAY_TERMINAL, WAY_BELL, WAY_PROGRAM };
static const char *const way_names[] = {"off", "terminal", "bell"};

/* Each kind has a thread while it is `busy`, and the text of at most one alert still to send. */
struct alert {
    int gap_ms;
    bool busy;
    int64_t not_before;
    const atomic_int *waiting; /* or NULL */
    char text[TEXT_SIZE];
};

/* Static, since a process has one person to call. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum way way;
    int terminal;
    struct outside_program program;
    bool finishing;
    struct alert question, denial, stragglers;
    _Atomic uint64_t seen[SEEN_SLOTS];
} alerts;

bool alerts_prepare(const struct startup *startup)
{
    const struct config *config = startup->config;
    const char *usual = way_names[config->quiet ? WAY_OFF : WAY_TERMINAL];
    const char *name = config->notify ? config->notify : usual;
    int position = name_position(name, way_names, COUNT(way_names));
    alerts.question.gap_ms = QUESTION_GAP_MS;
    alerts.denial.gap_ms = DENIAL_GAP_MS;
    alerts.terminal = isatty(STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO;
    if (config->observing || (position >= 0 && !isatty(alerts.terminal)))
        return true;
    alerts.way = position < 0 ? WAY_PROGRAM : (enum way)position;
    return position >= 0 || outside_program_prepare(&alerts.program, "notifier", name,
                                                    &startup->launch.policy, startup->arena);
}

/* In one write, which the terminal's driver keeps whole. A terminal skips an OSC that it lacks. */
static void signal_terminal(const char *text)
{
    char sequence[TEXT_SIZE + 16] = "\a";
    if (alerts.way == WAY_TERMINAL)
        snprintf(sequence, sizeof sequence, "\033]9;%s\033\\\a", text);
    if (poll(&(struct pollfd){alerts.terminal, POLLOUT, 0}, 1, PATIENCE_MS) > 0)
        sys_write_all(alerts.terminal, sequence, strlen(sequence));
}

static void become_notifier(const void *text)
{
    int null = sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
    if (dup2(null, STDERR_FILENO) >= 0)
        outside_program_exec(&alerts.program, null, null, text);
}

static void run_notifier(const char *text)
{
    struct subreaper subreaper;
    int status = 0;
    if (!subreaper_start_session(&subreaper, become_notifier, text)) {
        say("cannot run the notifier %s: %s", alerts.program.path, strerror(errno));
        return;
    }
    if (poll(&(struct pollfd){subreaper.channel, POLLIN, 0}, 1, PATIENCE_MS) > 0 &&
        subreaper_next_status(&subreaper, &status) && status != 0)
        say("the notifier %s failed with status %d", alerts.program.path, shell_status(status));
    subreaper_end_all(&subreaper);
    TEMP_FAILURE_RETRY(waitpid(subreaper.pid, NULL, 0));
    sys_close(subreaper.channel);
}

static void deliver(struct alert *alert)
{
    pthread_mutex_lock(&alerts.lock);
    int64_t delay = alert->not_before - milliseconds_now();
    struct timespec due = deadline_in(delay > 0 ? (int)delay : 0);
    while (delay > 0 && !alerts.finishing && wait_until(&alerts.changed, &alerts.lock, &due))
        continue;
    bool is_wanted = delay <= 0 || (!alerts.finishing && *alert->waiting > 0);
    if (is_wanted)
        alert->not_before = milliseconds_now() + alert->gap_ms;
    char text[TEXT_SIZE];
    memcpy(text, alert->text, sizeof text);
    alert->text[0] = '\0';
    pthread_mutex_unlock(&alerts.lock);
    if (is_wanted)
        (alerts.way == WAY_PROGRAM ? run_notifier : signal_terminal)(text);
}

static void *deliver_all(void *context)
{
    struct alert *alert = context;
    for (bool more = true; more;) {
        deliver(alert);
        pthread_mutex_lock(&alerts.lock);
        more = alert->text[0] != '\0';
        alert->busy = more;
        pthread_cond_broadcast(&alerts.changed);
        pthread_mutex_unlock(&alerts.lock);
    }
    return NULL;
}

/* Only ASCII, since a byte within a UTF-8 character ends the sequence on an 8-bit terminal. */
static void compose(char text[TEXT_SIZE], const char *lead, const struct request *request)
{
    if (request)
        snprintf(text, TEXT_SIZE, "agentguard: %s %s %s", lead, action_names[request->action],
                 request->resolved);
    else
        snprintf(text, TEXT_SIZE, "agentguard: %s", lead);
    for (char *each = text; *each; each++)
        if (*each < ' ' || *each > '~')
            *each = '?';
}

static void raise_alert(struct alert *alert, const char *lead, const struct request *request,
                        const atomic_int *waiting)
{
    pthread_mutex_lock(&alerts.lock);
    bool is_early = alert->busy || milliseconds_now() < alert->not_before;
    if (alerts.way != WAY_OFF && !alerts.finishing && (waiting || !is_early)) {
        compose(alert->text, lead, request);
        alert->waiting = waiting;
        alert->busy = alert->busy || start_thread(deliver_all, alert);
    }
    pthread_mutex_unlock(&alerts.lock);
}

void alert_of_question(const struct request *request, const atomic_int *waiting)
{
    raise_alert(&alerts.question, "open `agentguard watch` to answer a question:", request,
                waiting);
}

void alert_of_denial(const struct request *request)
{
    if (repeats_count(alerts.seen, SEEN_SLOTS, request->action, request->resolved) == 0)
        raise_alert(&alerts.denial, "denied", request, NULL);
}

void alert_of_stragglers(void)
{
    raise_alert(&alerts.stragglers,
                "the command has ended, but left processes running; `agentguard stop` ends them",
                NULL, NULL);
}

void alerts_finish(void)
{
    struct timespec deadline = deadline_in(FINISHING_MS);
    pthread_mutex_lock(&alerts.lock);
    alerts.finishing = true;
    pthread_cond_broadcast(&alerts.changed);
    while ((alerts.question.busy || alerts.denial.busy) &&
           wait_until(&alerts.changed, &alerts.lock, &deadline))
        continue;
    pthread_mutex_unlock(&alerts.lock);
}
