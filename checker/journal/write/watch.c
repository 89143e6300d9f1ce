/*
 * Learning when the run has finished writing a file, without trapping write or close. inotify tells
 * of each close, the journal knows how many opens were the run's, and a lease tells whether any
 * writer is left. A close or a write that the run's opens do not account for is somebody else's.
 */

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

struct writing *await_writing(struct journal *journal, const struct name *name,
                              const struct file_state *state)
{
    for (;; pthread_cond_wait(&journal->progress, &journal->lock)) {
        struct writing *writing = writing_of_inode(journal, state);
        const struct writing *of_name =
            name && journal->is_settling ? writing_of_name(journal, name) : NULL;
        if (!(writing && writing->is_being_settled) && !(of_name && of_name->is_being_settled))
            return writing;
    }
}

void mark_shared(struct journal *journal, struct writing *writing)
{
    if (writing->name && !writing->is_being_settled)
        mark_slot_shared(journal, writing->name);
    writing->shared = true;
}

static void take_event(struct journal *journal, const struct inotify_event *event)
{
    struct writing *writing;
    TAILQ_FOREACH (writing, &journal->writings, others) {
        if (event->mask & IN_Q_OVERFLOW)
            writing->is_polled = true;
        if (writing->watch != event->wd || writing->is_polled)
            continue;
        if (event->mask & (IN_MODIFY | IN_CLOSE_WRITE) && writing->closes >= writing->opens &&
            !writing->pending && !writing->shared)
            mark_shared(journal, writing);
        writing->closes += (event->mask & IN_CLOSE_WRITE) != 0;
        writing->last_event = milliseconds_now();
        writing->is_still_open = false;
        journal->saw_close |= writing->closes > 0;
        return;
    }
}

void read_events(struct journal *journal)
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
    const struct writing *other = TAILQ_FIRST(&journal->writings);
    while (other && other->directory_watch != writing->directory_watch)
        other = TAILQ_NEXT(other, others);
    if (!other) /* the user has only so many */
        inotify_rm_watch(journal->events, writing->directory_watch);
    inotify_rm_watch(journal->events, writing->watch);
    sys_close(writing->fd);
    free(writing);
}

/* A descriptor of its own finds the file again, whatever happens to its name. */
struct writing *watch_writing(struct journal *journal, int opened, const struct file_state *state)
{
    struct proc_path link = own_descriptor_path(opened);
    if (!journal->is_watching) {
        journal->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        journal->wakeups = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
        journal->is_watching = true;
        start_thread(settle_in_background, journal);
    }
    int fd = sys_open(AT_FDCWD, link.text, O_RDONLY | O_NONBLOCK | O_NOATIME, 0);
    fd = fd < 0 ? open_pinned(opened, O_RDONLY | O_NONBLOCK) : fd;
    /* The broker needs descriptors more than the journal does. */
    struct writing *writing =
        fd < 0 || fd > getdtablesize() / 2 ? NULL : calloc(1, sizeof *writing);
    if (!writing) {
        close_if_open(&fd);
        return NULL;
    }
    writing->fd = fd;
    writing->watch = inotify_add_watch(journal->events, link.text, IN_MODIFY | IN_CLOSE_WRITE);
    writing->is_polled = writing->watch < 0;
    if (writing->is_polled)
        eventfd_write(journal->wakeups, 1);
    writing->state = *state;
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
