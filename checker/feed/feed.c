#include "feed/feed.h"

#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "feed/commands.h"
#include "feed/denials.h"
#include "feed/hosts.h"
#include "feed/watchers.h"
#include "policy/wording.h"
#include "record/expected.h"
#include "util/say.h"
#include "util/thread.h"

enum { ROUND_MS = 100, LAST_ROUND_MS = 500, CLOSING_MS = 2000 };

static struct feed {
    const struct startup *startup; /* NULL until it is open */
    const struct policy *_Atomic *policy;
    pid_t supervisor;
    struct board *board;
    struct watchers *watchers;
    struct denials *denials;
    struct rows *hosts;
    struct current_command *command;
    struct calls *calls;
    atomic_bool is_watched, has_new_watcher, is_paused, is_ending;
    _Atomic uint64_t questions;
    _Atomic pid_t first, subreaper;
    int status;

    pthread_mutex_t lock; /* over the rest, and over `watchers` while there is no thread */
    pthread_cond_t ended;
    bool has_thread;
    int alarm;
} feed = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

/* A forked child may have the board's lock as another thread left it. */
static void post_notice(const char *words)
{
    if (getpid() != feed.supervisor)
        return;
    struct json json = board_draft(feed.board, "notice");
    json_string(&json, "text", words);
    board_post(feed.board, TOPIC_NOTICE, NO_KEY);
}

static void post_start(const struct startup *startup)
{
    const struct launch *launch = &startup->launch;
    struct json json = board_draft(feed.board, "start");
    json_number(&json, "pid", feed.supervisor);
    json_string(&json, "layer", layer_names[launch->layer]);
    record_add_argv(json.text, startup->argv);
    json_bytes(&json, "workspace", launch->policy.workspace);
    json_bytes(&json, "policy", launch->policy.sources[0]);
    json_bytes(&json, "log", launch->log);
    board_post(feed.board, TOPIC_RUN, KEY_START);
}

void feed_open(const struct startup *startup, const struct policy *_Atomic *policy)
{
    struct arena *arena = startup->arena;
    feed.policy = policy;
    feed.supervisor = getpid();
    feed.board = board_new(startup->launch.id, arena);
    feed.watchers = watchers_new(feed.board, arena);
    feed.denials = denials_new(startup);
    feed.hosts = rows_new(arena);
    feed.command = current_command_new(feed.board, arena);
    feed.calls = calls_new(arena);
    feed.is_watched = true; /* until feed_start has looked */
    feed.startup = startup;
    post_start(startup);
    say_also_to(post_notice);
}

static void post_changes(int milliseconds)
{
    if (feed.first)
        current_command_post(feed.command, feed.first, feed.subreaper);
    hosts_post(feed.hosts, feed.board);
    calls_post(feed.calls, feed.board);
    denials_post(feed.denials, *feed.policy, feed.board, milliseconds_now() + milliseconds);
}

static void part_from_watchers(void)
{
    char buffer[256];
    struct text line = TEXT_OVER(buffer);
    post_changes(LAST_ROUND_MS);
    watchers_send(feed.watchers);
    struct json json = line_begin(&line, feed.startup->launch.id, "end", 0);
    json_number(&json, "status", feed.status);
    json_end_document(&json);
    watchers_part(feed.watchers, &line);
}

static void *serve_watchers(void *unused)
{
    for (int64_t next_round = 0; !feed.is_ending;) {
        eventfd_read(feed.alarm, &(eventfd_t){0});
        if (feed.is_ending)
            break;
        if (atomic_exchange(&feed.has_new_watcher, false))
            watchers_find(feed.watchers, true);
        feed.is_watched = watchers_count(feed.watchers) > 0;
        if (feed.is_watched && milliseconds_now() >= next_round) {
            watchers_send(feed.watchers); /* since advice can take a while */
            post_changes(ROUND_MS);
            next_round = milliseconds_now() + ROUND_MS;
        }
        watchers_send(feed.watchers);
        watchers_await(feed.watchers, feed.alarm,
                       feed.is_watched ? (int)MAX(next_round - milliseconds_now(), 0) : -1);
    }
    if (watchers_count(feed.watchers) > 0)
        part_from_watchers();
    pthread_mutex_lock(&feed.lock);
    feed.has_thread = false;
    pthread_cond_signal(&feed.ended);
    pthread_mutex_unlock(&feed.lock);
    return unused;
}

static void find_watchers(bool are_late)
{
    pthread_mutex_lock(&feed.lock);
    if (feed.has_thread) {
        feed.has_new_watcher = true;
        eventfd_write(feed.alarm, 1);
    } else if (!feed.is_ending) {
        watchers_find(feed.watchers, are_late);
        feed.is_watched = watchers_count(feed.watchers) > 0;
        feed.has_thread = feed.is_watched &&
                          (feed.alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0 &&
                          start_thread(serve_watchers, NULL);
    }
    pthread_mutex_unlock(&feed.lock);
}

void feed_start(pid_t first, pid_t subreaper)
{
    feed.subreaper = subreaper;
    feed.first = first;
    if (feed.startup)
        find_watchers(false);
}

void feed_find_watchers(void)
{
    if (feed.startup)
        find_watchers(true);
}

/* The thread waits for no watcher, but advice looks at files, and a file system can hang. */
void feed_end(int status)
{
    struct timespec deadline = deadline_in(CLOSING_MS);
    pthread_mutex_lock(&feed.lock);
    feed.status = status;
    feed.is_ending = true;
    if (feed.has_thread)
        eventfd_write(feed.alarm, 1);
    while (feed.has_thread && wait_until(&feed.ended, &feed.lock, &deadline))
        continue;
    pthread_mutex_unlock(&feed.lock);
}

void feed_request(const struct record *record)
{
    const struct request *request = record->request;
    bool is_denial = record->verdict == LOGGED_DENY;
    if (!feed.startup || (is_denial && denial_is_expected(&feed.startup->launch.policy, request)))
        return;
    hosts_count(feed.hosts, record);
    if (is_denial)
        denials_count(feed.denials, record);
    else if (request->action == ACTION_EXEC)
        current_command_note(feed.command, record, feed.is_watched);
}

void feed_refusal(const char *program, const char *subject, const char *advice)
{
    if (feed.startup)
        denials_count_refusal(feed.denials, program, subject, advice);
}

void feed_call(enum call_path path, const struct record *record)
{
    if (!feed.startup)
        return;
    calls_count(feed.calls, path);
    if (record && (feed.is_watched || path >= CALL_ESCAPED))
        calls_sample(feed.calls, path, record);
}

uint64_t feed_question(const struct record *record)
{
    if (!feed.startup)
        return 0;
    const struct request *request = record->request;
    char buffer[PATH_MAX + 32];
    struct text rule = TEXT_OVER(buffer);
    uint64_t id = ++feed.questions;
    text_add_verdict_origin(&rule, *feed.policy, &request->verdict);
    struct json json = board_draft(feed.board, "question");
    json_count(&json, "id", id);
    json_number(&json, "pid", record->pid);
    json_bytes(&json, "program", record->program);
    json_string(&json, "call", record->call);
    json_string(&json, "action", action_names[request->action]);
    json_bytes(&json, "requested", request->requested);
    json_bytes(&json, "resolved", request->resolved);
    json_bytes(&json, "host", request->host);
    if (request->argv)
        record_add_argv(json.text, request->argv);
    json_string(&json, "rule", rule.data);
    board_post(feed.board, TOPIC_QUESTION, id);
    return id;
}

static void close_question(uint64_t id, const char *event, const char *key, const char *value)
{
    if (!feed.startup)
        return;
    board_retire(feed.board, TOPIC_QUESTION, id);
    struct json json = board_draft(feed.board, event);
    json_count(&json, "id", id);
    json_string(&json, key, value);
    board_post(feed.board, TOPIC_ANSWER, NO_KEY);
}

void feed_answered(uint64_t id, const char *answer)
{
    close_question(id, "answered", "answer", answer);
}

void feed_withdrawn(uint64_t id, const char *reason)
{
    close_question(id, "withdrawn", "reason", reason);
}

void feed_paused(bool paused)
{
    if (!feed.startup || atomic_exchange(&feed.is_paused, paused) == paused)
        return;
    struct json json = board_draft(feed.board, "state");
    json_string(&json, "state", paused ? "paused" : "running");
    board_post(feed.board, TOPIC_RUN, KEY_STATE);
}
