#include "feed/commands.h"

#include <pthread.h>

#include "base/clock.h"
#include "journal/clerk/commands.h"
#include "util/process.h"

/* An exec is noted before it is made, and /proc shows the new arguments only afterwards. */
enum { EXEC_MS = 100, MOST_A_ROUND = 32 };

struct current_command {
    struct board *board;
    pthread_mutex_t lock;
    struct exec {
        pid_t pid, parent;
        int64_t time;
    } last;
    pid_t posted;   /* or 0, if the last post no longer holds */
    uint64_t key;   /* of that post */
    unsigned posts; /* in this round */

    /* The poster's: the last process that it found alive, and then its ancestors. */
    pid_t lineage[DEEPEST_LINEAGE];
    size_t depth;
};

struct current_command *current_command_new(struct board *board, struct arena *arena)
{
    struct current_command *current = arena_take(arena, sizeof *current);
    current->board = board;
    pthread_mutex_init(&current->lock, NULL);
    return current;
}

static void retire(struct current_command *current)
{
    if (current->posted)
        board_retire(current->board, TOPIC_COMMAND, current->key);
    current->posted = 0;
}

static void post(struct current_command *current, pid_t pid, char *const *argv)
{
    retire(current);
    struct json json = board_draft(current->board, "command");
    json_number(&json, "pid", pid);
    record_add_argv(json.text, argv);
    board_post(current->board, TOPIC_COMMAND, ++current->key);
    current->posted = pid;
}

void current_command_note(struct current_command *current, const struct record *record,
                          bool is_watched)
{
    pthread_mutex_lock(&current->lock);
    current->last = (struct exec){record->pid, record->parent, milliseconds_now()};
    retire(current);
    if (is_watched && record->request->argv && current->posts++ < MOST_A_ROUND)
        post(current, record->pid, record->request->argv);
    pthread_mutex_unlock(&current->lock);
}

/* Its arguments, and the lineage is then its own. NULL if it has ended, or is not the run's. */
static char **follow(struct current_command *current, pid_t pid, pid_t subreaper,
                     struct arena *arena)
{
    char **argv = process_arguments(pid, arena);
    if (!argv[0] || !process_descends_from(pid, subreaper))
        return NULL;
    for (current->depth = 0; pid > 1 && pid != subreaper && current->depth < DEEPEST_LINEAGE;
         pid = process_parent(pid))
        current->lineage[current->depth++] = pid;
    return argv;
}

static char **find_living(struct current_command *current, struct exec last, pid_t first,
                          pid_t subreaper, struct arena *arena)
{
    char **argv = follow(current, last.pid, subreaper, arena);
    if (!argv && last.parent != subreaper)
        argv = follow(current, last.parent, subreaper, arena);
    for (size_t i = 0; !argv && i < current->depth; i++)
        argv = follow(current, current->lineage[i], subreaper, arena);
    return argv ? argv : follow(current, first, subreaper, arena);
}

void current_command_post(struct current_command *current, pid_t first, pid_t subreaper)
{
    pthread_mutex_lock(&current->lock);
    struct exec last = current->last;
    current->posts = 0;
    pthread_mutex_unlock(&current->lock);
    if (!last.pid || milliseconds_now() - last.time < EXEC_MS)
        return;
    struct arena arena = {0};
    char **argv = find_living(current, last, first, subreaper, &arena);
    pthread_mutex_lock(&current->lock);
    if (argv && current->last.time == last.time && current->posted != current->lineage[0])
        post(current, current->lineage[0], argv);
    pthread_mutex_unlock(&current->lock);
    arena_free(&arena);
}
