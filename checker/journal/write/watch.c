/*
 * Learning when the run has finished writing a file, without trapping write or close. inotify tells
 * of each close, the journal knows how many opens were the run's, and a lease tells whether any
 * writer is left. A close or a write that the run's opens do not account for is somebody else's.
 */
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc_path.h"
#include "base/sys.h"
#include "base/text.h"
#include "journal/write/writer.h"
#include "util/thread.h"

enum {
    RECHECK_MS = 10,
    CLOSING_MS = 100,
    /* A single edit is looked at at once, and a flood of them in batches. */
    EAGER_ROUNDS = 16,
    BATCH_MS = 2,
    IDLE_MS = 20,
};

struct writing *writing_of_inode(const struct journal *journal, const struct file_state *state)
{
    struct writing *writing = S_ISREG(state->mode) ? TAILQ_FIRST(&journal->writings) : NULL;
    while (writing && !same_inode(&writing->state, state))
        writing = TAILQ_NEXT(writing, others);
    return writing;
}

struct writing *writing_of_name(const struct journal *journal, const struct name *name)
{
    struct writing *writing = name->slot ? TAILQ_FIRST(&journal->writings) : NULL;
    while (writing && writing->name != name)
        writing = TAILQ_NEXT(writing, others);
    return writing;
}

static void mark_shared(struct journal *journal, struct writing *writing)
{
    struct entry_header slot = read_slot(journal, writing->name);
    slot.flags |= FLAG_SHARED;
    if (writing->name && !writing->shared)
        write_slot(journal, writing->name, &slot);
    writing->shared = true;
}

static void take_event(struct journal *journal, const struct inotify_event *event)
{
    struct writing *writing;
    TAILQ_FOREACH(writing, &journal->writings, others)
    {
        if (event->mask & IN_Q_OVERFLOW)
            writing->is_polled = true;
        if (writing->watch != event->wd || writing->is_polled)
            continue;
        if (event->mask & (IN_MODIFY | IN_CLOSE_WRITE) && writing->closes >= writing->opens &&
            !writing->pending)
            mark_shared(journal, writing);
        writing->closes += (event->mask & IN_CLOSE_WRITE) != 0;
        writing->last_event = milliseconds_now();
        writing->is_still_open = false;
        journal->saw_close |= writing->closes > 0;
        return;
    }
}

static void read_events(struct journal *journal)
{
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t length; (length = read(journal->events, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            if (!event->len) /* not a directory's */
                take_event(journal, event);
            at += sizeof *event + event->len;
        }
        if (length < (ssize_t)sizeof events / 2)
            break;
    }
}

void forget_writing(struct journal *journal, struct writing *writing)
{
    TAILQ_REMOVE(&journal->writings, writing, others);
    inotify_rm_watch(journal->events, writing->watch);
    const struct writing *other = TAILQ_FIRST(&journal->writings);
    while (other && other->directory_watch != writing->directory_watch)
        other = TAILQ_NEXT(other, others);
    if (!other) /* the user has only so many */
        inotify_rm_watch(journal->events, writing->directory_watch);
    sys_close(writing->fd);
    free(writing);
}

/* Whoever wrote before the file was looked at either has it open still, or has caused an event. */
static void settle(struct journal *journal, struct writing *writing, enum outcome outcome,
                   unsigned flags)
{
    bool shared = writing->shared || writing->was_open_before;
    record_after(journal, writing->name, writing->fd, outcome, flags | (shared ? FLAG_SHARED : 0));
    if (outcome == BYTES_WRITTEN && other_openers(writing->fd, F_RDLCK) == OPENERS_SOME)
        mark_shared(journal, writing);
    read_events(journal);
}

void settle_open(struct journal *journal, struct writing *writing, unsigned flags)
{
    settle(journal, writing, BYTES_BEING_WRITTEN, flags);
    struct entry_header slot = read_slot(journal, writing->name);
    if (same_inode(&slot.state, &writing->state))
        writing->state = slot.state;
    if (!(flags & FLAG_OPEN))
        writing->name = NULL;
}

static bool may_be_closed(const struct writing *writing)
{
    return !writing->pending &&
           (writing->is_polled || (writing->closes && !writing->is_still_open));
}

/* A close is told of a moment before it has taken effect, so one look is not enough. */
static bool is_closed(struct journal *journal, struct writing *writing)
{
    bool all_told = writing->closes >= writing->opens;
    if (!may_be_closed(writing))
        return false;
    enum openers writers = other_openers(writing->fd, F_RDLCK);
    if ((all_told && writing->was_open_before) || writers == OPENERS_NONE ||
        (writers == OPENERS_UNKNOWN && all_told))
        return true;
    writing->is_still_open = milliseconds_now() - writing->last_event > CLOSING_MS;
    if (writing->is_still_open && all_told && !writing->is_polled)
        mark_shared(journal, writing);
    return false;
}

static bool settle_closed(struct journal *journal, struct writing *writing)
{
    if (!is_closed(journal, writing))
        return false;
    if (writing->name)
        settle(journal, writing, BYTES_WRITTEN, 0);
    forget_writing(journal, writing);
    return true;
}

static void pass_on_closes(struct journal *journal)
{
    if (journal->saw_close && !TAILQ_EMPTY(&journal->writings))
        eventfd_write(journal->wakeups, 1); /* the thread would have missed those events */
    journal->saw_close = false;
}

void catch_up_on_events(struct journal *journal)
{
    read_events(journal);
    pass_on_closes(journal);
}

bool settle_if_closed(struct journal *journal, struct writing *writing)
{
    read_events(journal);
    bool settled = settle_closed(journal, writing);
    pass_on_closes(journal);
    return settled;
}

/* Returns whether any needs another look without an event. The lock is let go of after each file.
 */
static bool settle_all_closed(struct journal *journal)
{
    bool waits = false;
    LOCK_JOURNAL(journal);
    uint64_t round = ++journal->rounds;
    read_events(journal);
    for (struct writing *writing = TAILQ_FIRST(&journal->writings); writing && !journal->holds;) {
        bool is_new = writing->round != round;
        writing->round = round;
        if (is_new && settle_closed(journal, writing)) {
            pthread_mutex_unlock(&journal->lock);
            pthread_mutex_lock(&journal->lock);
            writing = TAILQ_FIRST(&journal->writings);
            continue;
        }
        waits |= writing->pending || may_be_closed(writing);
        writing = TAILQ_NEXT(writing, others);
    }
    bool missed = journal->saw_close && !TAILQ_EMPTY(&journal->writings);
    journal->saw_close = false;
    return waits || missed || (journal->holds && !TAILQ_EMPTY(&journal->writings));
}

static void *follow_events(void *context)
{
    struct journal *journal = context;
    struct pollfd sources[] = {{.fd = journal->events, .events = POLLIN},
                               {.fd = journal->wakeups, .events = POLLIN}};
    for (unsigned rounds = 0;; rounds++) {
        bool waits = settle_all_closed(journal);
        int64_t since = milliseconds_now();
        if (rounds > EAGER_ROUNDS)
            usleep(BATCH_MS * 1000);
        if (poll(sources, COUNT(sources), waits ? RECHECK_MS : -1) > 0 && sources[1].revents)
            eventfd_read(journal->wakeups, &(eventfd_t){0});
        if (milliseconds_now() - since >= IDLE_MS)
            rounds = 0;
    }
    return NULL;
}

/* A descriptor of its own finds the file again, whatever happens to its name. */
struct writing *watch_writing(struct journal *journal, int opened)
{
    struct proc_path link = own_descriptor_path(opened);
    if (!journal->is_watching) {
        journal->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        journal->wakeups = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
        journal->is_watching = true;
        start_thread(follow_events, journal);
    }
    int fd = sys_open(AT_FDCWD, link.text, O_RDONLY | O_NONBLOCK | O_NOATIME, 0);
    fd = fd < 0 ? open_pinned(opened, O_RDONLY | O_NONBLOCK) : fd;
    struct writing *writing = fd < 0 ? NULL : calloc(1, sizeof *writing);
    if (!writing) {
        close_if_open(&fd);
        return NULL;
    }
    writing->fd = fd;
    writing->watch = inotify_add_watch(journal->events, link.text, IN_MODIFY | IN_CLOSE_WRITE);
    writing->is_polled = writing->watch < 0;
    if (writing->is_polled)
        eventfd_write(journal->wakeups, 1);
    state_of_inode(fd, &writing->state);
    TAILQ_INSERT_TAIL(&journal->writings, writing, others);
    return writing;
}

/* inotify makes one event of two like ones in a row. The directory's own then come between them. */
void tell_closes_apart(const struct journal *journal, struct writing *writing, const char *path)
{
    char *directory = strdupa(path);
    const struct writing *previous = TAILQ_PREV(writing, writings, others);
    if (writing->directory_watch)
        return;
    cut_to_parent(directory);
    writing->directory_hash = hash_bytes(HASH_SEED, directory, strlen(directory));
    writing->directory_watch =
        previous && previous->directory_hash == writing->directory_hash
            ? previous->directory_watch
            : inotify_add_watch(journal->events, directory, IN_CLOSE_WRITE | IN_ONLYDIR);
}
