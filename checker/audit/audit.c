#include "audit/audit.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "engine/sys.h"

/* Each kind of record that a program can repeat at will has its own allowance. */
enum { REPEAT_SLOTS = 16384, REPEATS_LOGGED = 100 };
#define FLOOD_BYTES (16UL * 1024 * 1024)

static struct {
    pthread_mutex_t lock;
    const struct launch *launch;
    const char *policy_digest;
    int fd;
    uint64_t sequence;
    char hash[CHAIN_HASH_SIZE];
    bool torn; /* the last write stopped part way through a line */
    size_t suppressed, lost;
    size_t flood_bytes[OUTCOME_BREACH + 1][ACTION_COUNT];
    uint64_t repeats[REPEAT_SLOTS];
} audit = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_key_t buffer_key;

static void free_buffer(void *buffer)
{
    sys_unmap(buffer, RECORD_SIZE);
}

/* Mapped rather than thread-local, which libc would clear, page by page, for every new thread. */
static char *thread_buffer(void)
{
    char *buffer = pthread_getspecific(buffer_key);
    if (!buffer && (!(buffer = sys_map(RECORD_SIZE)) || pthread_setspecific(buffer_key, buffer)))
        abort();
    return buffer;
}

static int append(const struct text *text)
{
    if (audit.torn && write(audit.fd, "\n", 1) != 1)
        return -errno;
    ssize_t written;
    do
        written = write(audit.fd, text->data, text->length);
    while (written < 0 && errno == EINTR);
    audit.torn = written > 0 && (size_t)written < text->length;
    if (written < 0)
        return -errno;
    /* Take the half record back if nobody has written since, so that the log stays whole. */
    off_t end = audit.torn ? lseek(audit.fd, 0, SEEK_CUR) : 0;
    if (audit.torn && end == lseek(audit.fd, 0, SEEK_END) &&
        ftruncate(audit.fd, end - written) == 0)
        audit.torn = false;
    return (size_t)written == text->length ? 0 : -ENOSPC;
}

static bool write_locked(struct text *text)
{
    char hash[CHAIN_HASH_SIZE] = "";
    if (audit.launch->layer != LAYER_SHIM) {
        record_add_number(text, "seq", audit.sequence);
        chain_hash(hash, audit.hash, text->data, text->length);
        text_add(text, CHAIN_HASH_FIELD);
        text_add(text, hash);
        text_add_char(text, '"');
    }
    text_add(text, "}\n");
    int error = append(text);
    if (!error) {
        audit.sequence++;
        memcpy(audit.hash, hash, sizeof hash);
    } else if (audit.lost++ == 0) {
        say("cannot write the log %s: %s%s", audit.launch->log, strerror(-error),
            audit.launch->layer == LAYER_RUN ? "; what cannot be recorded is refused" : "");
    }
    return !error;
}

bool audit_write(struct text *text)
{
    pthread_mutex_lock(&audit.lock);
    bool stored = write_locked(text);
    pthread_mutex_unlock(&audit.lock);
    return stored;
}

/* Each slot holds a hash above an 8-bit count. A collision only logs a few repeats more. */
static bool repeats_too_often(const struct record *record)
{
    const struct finding *finding = record->finding;
    uint64_t hash = hash_bytes(HASH_SEED + (uint64_t)finding->action * 4 + record->outcome,
                               finding->resolved, strlen(finding->resolved));
    uint64_t *slot = &audit.repeats[hash % REPEAT_SLOTS];
    if (*slot >> 8 != hash >> 8)
        *slot = hash >> 8 << 8;
    if ((*slot & UINT8_MAX) == REPEATS_LOGGED)
        return true;
    ++*slot;
    return false;
}

static bool is_flood(const struct record *record, size_t length)
{
    if (record->outcome == OUTCOME_ALLOW || (record->by && strcmp(record->by, "human") == 0))
        return false;
    size_t *spent = &audit.flood_bytes[record->outcome][record->finding->action];
    return repeats_too_often(record) || (*spent += length) > FLOOD_BYTES;
}

bool audit_record(const struct record *record)
{
    struct text text = text_over(thread_buffer(), RECORD_SIZE);
    record_format(&text, audit.launch, record);
    pthread_mutex_lock(&audit.lock);
    bool flood = is_flood(record, text.length), stored = flood || write_locked(&text);
    audit.suppressed += flood;
    pthread_mutex_unlock(&audit.lock);
    return stored;
}

struct text audit_begin_event(pid_t pid, const char *event)
{
    struct text text = text_over(thread_buffer(), RECORD_SIZE);
    record_begin_event(&text, audit.launch->id, pid, event);
    return text;
}

/* A run that was killed in mid-record must not take this run's first line with it. */
static bool ends_in_mid_line(const char *path)
{
    struct stat status;
    char last = '\n';
    if (fstat(audit.fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    int fd = sys_open(AT_FDCWD, path, O_RDONLY, 0);
    bool torn = pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n';
    if (torn)
        usleep(20000); /* or another run's write is still under way */
    struct stat later;
    torn = torn && fstat(fd, &later) == 0 && later.st_size == status.st_size;
    sys_close(fd);
    return torn;
}

bool audit_open(const struct plan *plan)
{
    const struct launch *launch = audit.launch = &plan->launch;
    if ((audit.fd = sys_open(AT_FDCWD, launch->log, O_WRONLY | O_APPEND, 0)) < 0) {
        print_failure("cannot open the log", launch->log, -audit.fd);
        return false;
    }
    pthread_key_create(&buffer_key, free_buffer);
    audit.policy_digest = plan->policy_digest;
    audit.torn = ends_in_mid_line(launch->log);
    struct text text = audit_begin_event(getpid(), "start");
    record_add_string(&text, "layer", layer_names[launch->layer]);
    record_add_string(&text, "version", AGENTGUARD_VERSION);
    record_add_number(&text, "uid", getuid());
    record_add_string(&text, "workspace", launch->policy.workspace);
    record_add_string(&text, "policy", launch->policy.sources[0]);
    record_add_string(&text, "policy_digest", plan->policy_digest);
    record_add_string(&text, "tmpdir", launch->policy.private_tmp);
    record_add_argv(&text, plan->argv);
    text_add(&text, launch->reads_unseen ? ",\"reads_unseen\":true" : "");
    return audit_write(&text);
}

size_t audit_lost(void)
{
    return audit.lost;
}

/* The lock is kept, so that no straggler writes after the end. */
void audit_close(int status, char hash[CHAIN_HASH_SIZE])
{
    pthread_mutex_lock(&audit.lock);
    struct text text = audit_begin_event(getpid(), "end");
    record_add_number(&text, "status", (uint64_t)status);
    record_add_number(&text, "suppressed", audit.suppressed);
    record_add_number(&text, "lost", audit.lost);
    record_add_string(&text, "policy_digest", audit.policy_digest);
    write_locked(&text);
    memcpy(hash, audit.hash, CHAIN_HASH_SIZE);
}
