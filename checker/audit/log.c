#include "audit/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/repeats.h"
#include "base/sys.h"
#include "util/output.h"

/* Each kind of record that a program can repeat at will has its own allowance. */
enum { REPEAT_SLOTS = 16384 };
#define FLOOD_BYTES (16UL * 1024 * 1024)

struct log {
    const struct launch *launch;
    const char *policy_digest;
    int fd;
    pthread_key_t buffer_key;
    pthread_mutex_t lock; /* over the rest */
    uint64_t sequence;
    char hash[CHAIN_HASH_SIZE];
    bool torn; /* the last write stopped part way through a line */
    size_t suppressed, lost;
    size_t flood_bytes[OUTCOME_BREACH + 1][ACTION_COUNT];
    _Atomic uint64_t repeats[REPEAT_SLOTS];
};

static void free_buffer(void *buffer)
{
    sys_unmap(buffer, RECORD_SIZE);
}

/* Mapped rather than thread-local, which libc would clear, page by page, for every new thread. */
static char *thread_buffer(const struct log *log)
{
    char *buffer = pthread_getspecific(log->buffer_key);
    if (!buffer &&
        (!(buffer = sys_map(RECORD_SIZE)) || pthread_setspecific(log->buffer_key, buffer)))
        abort();
    return buffer;
}

static int append(struct log *log, const struct text *text)
{
    if (log->torn && write(log->fd, "\n", 1) != 1)
        return -errno;
    ssize_t written;
    do
        written = write(log->fd, text->data, text->length);
    while (written < 0 && errno == EINTR);
    log->torn = written > 0 && (size_t)written < text->length;
    if (written < 0)
        return -errno;
    /* Take the half record back if nobody has written since, so that the log stays whole. */
    off_t end = log->torn ? lseek(log->fd, 0, SEEK_CUR) : 0;
    if (log->torn && end == lseek(log->fd, 0, SEEK_END) && ftruncate(log->fd, end - written) == 0)
        log->torn = false;
    return (size_t)written == text->length ? 0 : -ENOSPC;
}

static bool write_locked(struct log *log, struct text *text)
{
    char hash[CHAIN_HASH_SIZE] = "";
    if (log->launch->layer != LAYER_SHIM) {
        record_add_number(text, "seq", log->sequence);
        chain_hash(hash, log->hash, text->data, text->length);
        record_add_string(text, "hash", hash);
    }
    record_end(text);
    int error = append(log, text);
    if (!error) {
        log->sequence++;
        memcpy(log->hash, hash, sizeof hash);
    } else if (log->lost++ == 0) {
        say("cannot write the log %s: %s%s", log->launch->log, strerror(-error),
            log->launch->layer == LAYER_RUN ? "; what cannot be recorded is refused" : "");
    }
    return !error;
}

bool log_write(struct log *log, struct text *text)
{
    pthread_mutex_lock(&log->lock);
    bool stored = write_locked(log, text);
    pthread_mutex_unlock(&log->lock);
    return stored;
}

static bool repeats_too_often(struct log *log, const struct record *record)
{
    const struct finding *finding = record->finding;
    return repeats_count(log->repeats, REPEAT_SLOTS, finding->action * 4 + record->outcome,
                         finding->resolved) >= REPEATS_LOGGED;
}

static bool is_flood(struct log *log, const struct record *record, size_t length)
{
    if (record->outcome == OUTCOME_ALLOW || (record->by && strcmp(record->by, "human") == 0))
        return false;
    size_t *spent = &log->flood_bytes[record->outcome][record->finding->action];
    return repeats_too_often(log, record) || (*spent += length) > FLOOD_BYTES;
}

bool log_request(struct log *log, const struct record *record)
{
    struct text text = text_over(thread_buffer(log), RECORD_SIZE);
    record_format(&text, log->launch, record);
    pthread_mutex_lock(&log->lock);
    bool flood = is_flood(log, record, text.length), stored = flood || write_locked(log, &text);
    log->suppressed += flood;
    pthread_mutex_unlock(&log->lock);
    return stored;
}

struct text log_begin_event(const struct log *log, pid_t pid, const char *event)
{
    struct text text = text_over(thread_buffer(log), RECORD_SIZE);
    record_begin_event(&text, log->launch->id, pid, event);
    return text;
}

/* A run that was killed in mid-record must not take this run's first line with it. */
static bool ends_in_mid_line(const struct log *log)
{
    struct stat status;
    char last = '\n';
    if (fstat(log->fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    int fd = sys_open(AT_FDCWD, log->launch->log, O_RDONLY, 0);
    bool torn = pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n';
    if (torn)
        usleep(20000); /* or another run's write is still under way */
    struct stat later;
    torn = torn && fstat(fd, &later) == 0 && later.st_size == status.st_size;
    sys_close(fd);
    return torn;
}

static bool write_start(struct log *log, const struct startup *startup)
{
    const struct launch *launch = log->launch;
    struct text text = log_begin_event(log, getpid(), "start");
    record_add_string(&text, "layer", layer_names[launch->layer]);
    record_add_string(&text, "version", AGENTGUARD_VERSION);
    record_add_number(&text, "uid", getuid());
    record_add_string(&text, "workspace", launch->policy.workspace);
    record_add_string(&text, "policy", launch->policy.sources[0]);
    record_add_string(&text, "policy_digest", startup->policy_digest);
    record_add_string(&text, "tmpdir", launch->policy.private_tmp);
    record_add_argv(&text, startup->argv);
    if (launch->reads_unseen)
        record_add_bool(&text, "reads_unseen", true);
    return log_write(log, &text);
}

struct log *log_open(const struct startup *startup)
{
    struct log *log = arena_take(startup->arena, sizeof *log);
    const struct launch *launch = log->launch = &startup->launch;
    if ((log->fd = sys_open(AT_FDCWD, launch->log, O_WRONLY | O_APPEND, 0)) < 0) {
        print_failure("cannot open the log", launch->log, -log->fd);
        return NULL;
    }
    pthread_mutex_init(&log->lock, NULL);
    pthread_key_create(&log->buffer_key, free_buffer);
    log->policy_digest = startup->policy_digest;
    log->torn = ends_in_mid_line(log);
    return write_start(log, startup) ? log : NULL;
}

size_t log_lost(const struct log *log)
{
    return log->lost;
}

/* The lock is kept, so that no straggler writes after the end. */
void log_close(struct log *log, int status, char hash[CHAIN_HASH_SIZE])
{
    pthread_mutex_lock(&log->lock);
    struct text text = log_begin_event(log, getpid(), "end");
    record_add_number(&text, "status", (uint64_t)status);
    record_add_number(&text, "suppressed", log->suppressed);
    record_add_number(&text, "lost", log->lost);
    record_add_string(&text, "policy_digest", log->policy_digest);
    write_locked(log, &text);
    memcpy(hash, log->hash, CHAIN_HASH_SIZE);
}
