/* Recording how the run left a file that it wrote, once it has closed it. */
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sys.h"
#include "base/text.h"
#include "journal/write/writer.h"

enum {
    RECHECK_MS = 10,
    CLOSING_MS = 100,
    /* A single edit is looked at at once, and a flood of them in batches. */
    EAGER_ROUNDS = 16,
    BATCH_MS = 3,
    LARGEST_BATCH = 256,
    IDLE_MS = 20,
};

/* Whoever wrote before the file was looked at either has it open still, or has caused an event. */
static void settle(struct journal *journal, struct writing *writing, enum outcome outcome,
                   unsigned flags)
{
    bool shared = writing->shared || writing->was_open_before;
    record_after(journal, writing->name, writing->fd, outcome, flags | (shared ? FLAG_SHARED : 0),
                 true);
    if (outcome == BYTES_WRITTEN && other_writers(writing->fd) == WRITERS_SOME)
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
    enum writers writers = other_writers(writing->fd);
    if ((all_told && writing->was_open_before) || writers == WRITERS_NONE ||
        (writers == WRITERS_UNKNOWN && all_told))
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

/* Such a file needs next to nothing but its own entry, so the lock is not held meanwhile. */
static bool can_settle_unlocked(const struct writing *writing)
{
    return writing->name && !writing->was_open_before && !writing->pending && !writing->is_polled &&
           !writing->shared && !writing->last_look_failed && writing->closes >= writing->opens &&
           !ends_with(writing->name->path, "/.gitignore");
}

/* Returns how many it looked at. */
static size_t settle_plain_files(struct journal *journal)
{
    struct writing *batch[LARGEST_BATCH], *writing;
    size_t count = 0;
    TAILQ_FOREACH (writing, &journal->writings, others) {
        if (count < LARGEST_BATCH && can_settle_unlocked(writing))
            (batch[count++] = writing)->is_being_settled = true;
    }
    if (count == 0)
        return 0;
    journal->is_settling = true;
    pthread_mutex_unlock(&journal->lock);
    for (size_t i = 0; i < count; i++) {
        record_after(journal, batch[i]->name, batch[i]->fd, BYTES_WRITTEN, 0, false);
        batch[i]->last_look_failed = other_writers(batch[i]->fd) == WRITERS_SOME;
    }
    pthread_mutex_lock(&journal->lock);
    read_events(journal);
    for (size_t i = 0; i < count; i++) {
        batch[i]->is_being_settled = false;
        if (batch[i]->shared)
            mark_shared(journal, batch[i]);
        if (!batch[i]->last_look_failed)
            forget_writing(journal, batch[i]);
    }
    journal->is_settling = false;
    pthread_cond_broadcast(&journal->progress);
    return count;
}

static bool may_settle(const struct journal *journal)
{
    return journal->holds == journal->is_paused;
}

/* Returns whether any needs another look without an event. */
static bool settle_all_closed(struct journal *journal)
{
    bool waits = false;
    LOCK_JOURNAL(journal);
    read_events(journal);
    while (may_settle(journal) && settle_plain_files(journal) == LARGEST_BATCH)
        continue;
    for (struct writing *next, *writing = TAILQ_FIRST(&journal->writings);
         writing && may_settle(journal); writing = next) {
        next = TAILQ_NEXT(writing, others);
        if (can_settle_unlocked(writing) || !settle_closed(journal, writing))
            waits |= writing->pending || may_be_closed(writing);
    }
    bool missed = journal->saw_close || !may_settle(journal);
    journal->saw_close = false;
    return waits || (missed && !TAILQ_EMPTY(&journal->writings));
}

void *settle_in_background(void *context)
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
