#include "tools/watch/relay.h"

#include <bsd/string.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "base/status.h"
#include "base/sys.h"
#include "feed/line.h"
#include "tools/watch/steps.h"
#include "util/json_tree.h"
#include "util/output.h"
#include "util/rendezvous.h"

/* Further runs wait in the listener's backlog. */
enum { MOST_RUNS = 256, ROUND_MS = 100, END_SIZE = 256 };

struct watched_run {
    struct line_source supervisor;
    char id[RENDEZVOUS_NAME_SIZE]; /* "" until its `start` */
    char end[END_SIZE];            /* held back until the last steps are out */
    struct step_follower steps;
    bool had_last_reading;
};

struct relay {
    struct rendezvous place;
    struct watched_run runs[MOST_RUNS];
    size_t count;
};

static void take_event(struct watched_run *run, const char *line)
{
    json_object *event = json_tree_parse(line, NULL);
    const char *name = json_tree_field(event, "event"), *id = json_tree_field(event, "run");
    if (!run->id[0] && strcmp(name, "start") == 0 && !strchr(id, '/'))
        strlcpy(run->id, id, sizeof run->id);
    bool is_its_own = run->id[0] && strcmp(id, run->id) == 0;
    if (is_its_own && strcmp(name, "end") == 0 && strlen(line) < sizeof run->end)
        strlcpy(run->end, line, sizeof run->end);
    else if (is_its_own)
        puts(line);
    json_object_put(event);
}

static void read_supervisor(struct watched_run *run)
{
    line_source_fill(&run->supervisor);
    for (const char *line; (line = line_source_next(&run->supervisor));)
        take_event(run, line);
}

static void read_steps(struct step_follower *steps)
{
    line_source_fill(&steps->lines);
    for (const char *line; (line = line_source_next(&steps->lines));)
        puts(line);
    if (steps->lines.fd < 0)
        steps_end_reading(steps);
}

/* `run` is NULL for `ready`. */
static void print_own_event(const char *run, const char *event)
{
    char buffer[END_SIZE];
    struct text line = TEXT_OVER(buffer);
    struct json json = line_begin(&line, run, event, 0);
    if (run)
        json_boolean(&json, "lost", true);
    json_end_document(&json);
    fputs(line.data, stdout);
}

/* False once all of the run has been printed. */
static bool goes_on(struct watched_run *run)
{
    bool has_ended = run->supervisor.fd < 0;
    if (run->id[0] && !run->steps.child && !run->had_last_reading) {
        steps_follow(&run->steps, run->id, has_ended);
        run->had_last_reading = has_ended;
    }
    if (!has_ended || run->steps.child)
        return true;
    if (run->end[0])
        puts(run->end);
    else if (run->id[0])
        print_own_event(run->id, "end");
    steps_forget(&run->steps);
    return false;
}

static void accept_runs(struct relay *relay)
{
    for (int connection;
         relay->count < MOST_RUNS && (connection = rendezvous_accept(relay->place.listener)) >= 0;)
        relay->runs[relay->count++] =
            (struct watched_run){.supervisor.fd = connection, .steps.lines.fd = -1};
}

/* False once nobody reads the output. */
static bool relay_round(struct relay *relay)
{
    struct pollfd events[2 + 2 * MOST_RUNS] = {
        {.fd = STDOUT_FILENO},
        {.fd = relay->count < MOST_RUNS ? relay->place.listener : -1, .events = POLLIN}};
    struct pollfd *of_runs = events + 2;
    size_t count = relay->count;
    for (size_t i = 0; i < count; i++) {
        of_runs[2 * i] = (struct pollfd){.fd = relay->runs[i].supervisor.fd, .events = POLLIN};
        of_runs[2 * i + 1] = (struct pollfd){.fd = relay->runs[i].steps.lines.fd, .events = POLLIN};
    }
    poll(events, 2 + 2 * count, count ? ROUND_MS : -1);
    relay->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct watched_run *run = &relay->runs[i];
        if (of_runs[2 * i].revents)
            read_supervisor(run);
        if (of_runs[2 * i + 1].revents)
            read_steps(&run->steps);
        if (goes_on(run))
            relay->runs[relay->count++] = *run;
    }
    if (events[1].revents)
        accept_runs(relay);
    return !events[0].revents;
}

int relay_events(void)
{
    static struct relay relay;
    struct arena arena = {0};
    relay.place = rendezvous_listen(WATCHERS_PLACE, NULL, SOCK_STREAM | SOCK_NONBLOCK);
    if (relay.place.listener < 0) {
        say("cannot listen for runs in the state directory: %s", strerror(-relay.place.listener));
        return STATUS_OWN_FAILURE;
    }
    for (const char **run = live_run_ids(&arena); *run; run++) {
        int connection = live_run_send(*run, LIVE_RUN_WATCH);
        close_if_open(&connection);
    }
    arena_free(&arena);
    print_own_event(NULL, "ready");
    while (fflush(stdout) == 0 && relay_round(&relay))
        continue;
    rendezvous_leave(&relay.place);
    return 0;
}
