#include "monitor/explain.h"

#include <linux/kcmp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "advice/hint.h"
#include "base/repeats.h"
#include "base/sys.h"
#include "base/visible.h"
#include "policy/programs.h"
#include "record/expected.h"
#include "util/format.h"
#include "util/process.h"
#include "util/say.h"
#include "util/stderr_queue.h"

enum { SLOTS = 4096, FILE_SLOTS = 32768, MOST_A_PROCESS = 20, MOST_ANNOUNCED = 512 };
enum { LINE_SIZE = 64 * 1024 };

struct explanations {
    _Atomic uint64_t given[SLOTS], announced[SLOTS];
    atomic_size_t announcements;
    _Atomic uint64_t written[FILE_SLOTS]; /* hashes of a program and a file that it opened */
};

struct explanations *explanations_new(struct arena *arena)
{
    return arena_take(arena, sizeof(struct explanations));
}

static bool is_due(struct explanations *explanations, pid_t process, const char *target)
{
    return repeats_count(explanations->given, SLOTS, (unsigned)process, target) == 0 &&
           repeats_count(explanations->given, SLOTS, (unsigned)process, "") < MOST_A_PROCESS;
}

static bool is_local_stream(int socket)
{
    int family = 0, type = 0;
    getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return family == AF_UNIX && type == SOCK_STREAM;
}

static uint64_t writer_key(const char *program, const char *path)
{
    return hash_bytes(hash_bytes(HASH_SEED, program, strlen(program) + 1), path, strlen(path));
}

void note_written_file(const struct monitor *monitor, const struct record *record)
{
    uint64_t key = writer_key(record->program, record->request->resolved);
    monitor->explanations->written[key % FILE_SLOTS] = key;
}

/* True if the parent has the same open file under a number of its own, so gave it as stderr. */
static bool was_given_by_parent(pid_t process)
{
    enum { MOST_DESCRIPTORS = 256 };
    pid_t parent = process_parent(process);
    for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++)
        if (sys_call(SYS_kcmp, process, parent, KCMP_FILE, STDERR_FILENO, fd) == 0)
            return true;
    return false;
}

/* A program that closed stderr may have data of its own there now. A shell has redirected it. */
static bool may_hold_data(const struct monitor *monitor, pid_t process, int fd)
{
    char link[32], path[PATH_MAX], buffer[PATH_MAX];
    const char *program = process_program(process, buffer);
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (sys_readlink(AT_FDCWD, link, path, sizeof path) < 0)
        return true;
    int flags = fcntl(fd, F_GETFL);
    if (flags & O_APPEND || program_in_role(monitor->policy, program, ROLE_SHELL))
        return false;
    uint64_t key = writer_key(program, path);
    bool may_be_its_own =
        monitor->explanations->written[key % FILE_SLOTS] == key || (flags & O_ACCMODE) != O_WRONLY;
    return may_be_its_own && !was_given_by_parent(process);
}

static bool takes_messages(const struct monitor *monitor, pid_t process, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    if (S_ISSOCK(status.st_mode))
        return is_local_stream(fd);
    if (S_ISREG(status.st_mode))
        return !may_hold_data(monitor, process, fd);
    return S_ISFIFO(status.st_mode) || (isatty(fd) && !terminal_is_drawn_on(fd));
}

/* A terminal also goes by the name /dev/tty. */
static bool is_own_stderr(int fd)
{
    struct stat its, own;
    unsigned its_terminal, own_terminal;
    if (ioctl(fd, TIOCGDEV, &its_terminal) == 0 &&
        ioctl(STDERR_FILENO, TIOCGDEV, &own_terminal) == 0)
        return its_terminal == own_terminal;
    return fstat(fd, &its) == 0 && fstat(STDERR_FILENO, &own) == 0 && same_file(&its, &own);
}

/* STDERR_FILENO if it is ours, which has a queue and is not to be closed. */
static int find_stderr(const struct monitor *monitor, pid_t process)
{
    SCOPED int handle = (int)sys_call(SYS_pidfd_open, process, 0);
    if (handle < 0 || !process_descends_from(process, monitor->subreaper))
        return -1;
    int fd = (int)sys_call(SYS_pidfd_getfd, handle, STDERR_FILENO, 0);
    if (fd < 0)
        return -1;
    bool is_own = is_own_stderr(fd);
    if (!is_own && takes_messages(monitor, process, fd))
        return fd;
    sys_close(fd);
    return is_own ? STDERR_FILENO : -1;
}

int take_stderr(const struct monitor *monitor, pid_t process)
{
    int fd = find_stderr(monitor, process);
    return fd == STDERR_FILENO ? -1 : fd;
}

/* Its buffer has PIPE_BUF bytes, which a pipe that is ready takes without blocking. */
static bool send_lines(int fd, const struct text *text)
{
    text->data[text->length - 1] = '\n';
    if (fd == STDERR_FILENO)
        return print_unless_drawn_on(text->data, text->length);
    return fd >= 0 && poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) > 0 &&
           sys_write_all(fd, text->data, text->length) >= 0;
}

static void add_advice(struct text *text, const struct monitor *monitor,
                       const struct record *record)
{
    struct arena arena = {0};
    struct hinter hinter = {.policy = monitor->policy,
                            .policy_was_named = monitor->startup->config->load.file,
                            .arena = &arena};
    struct hint hint = hint_for_denial(&hinter, record->request, record->program);
    text_add(text, "agentguard: " DO_NOT_RETRY);
    if (hint.command) {
        text_add(text, " If it is needed, ask the user to run this in another terminal: ");
        text_add_visible(text, hint.command);
    }
    if (hint.advice)
        text_add_visible(text, arena_format(&arena, " (%s)", hint.advice));
    text_add_char(text, '\n');
    arena_free(&arena);
}

static void add_message(struct text *text, const char *words)
{
    text_add(text, "agentguard: ");
    text_add_visible(text, words);
    text_add_char(text, '\n');
}

void tell_process(int its_stderr, const char *words)
{
    char buffer[PIPE_BUF];
    struct text text = TEXT_OVER(buffer);
    add_message(&text, words);
    if (!send_lines(its_stderr, &text))
        say("%s", words);
}

static bool tells_processes(const struct launch *launch)
{
    return launch->policy.explains_to_process ||
           !(launch->quiet || launch->policy.explains_to_terminal);
}

/* On our own stderr the line may be there already, and a person finds advice in the summary. */
static void tell_refused(const struct monitor *monitor, const struct record *record,
                         const char *subject, const char *line, bool was_announced)
{
    const struct launch *launch = &monitor->startup->launch;
    if (!tells_processes(launch) || !is_due(monitor->explanations, record->pid, subject))
        return;
    int fd = find_stderr(monitor, record->pid);
    if (fd < 0)
        return;
    char buffer[PIPE_BUF];
    struct text text = TEXT_OVER(buffer);
    bool is_own = fd == STDERR_FILENO;
    text_add(&text, is_own && was_announced ? "" : line);
    if (record->request && (!is_own || launch->policy.explains_to_process))
        add_advice(&text, monitor, record);
    if (text.length > 0)
        send_lines(fd, &text);
    if (!is_own)
        sys_close(fd);
}

static bool is_news_to_person(const struct monitor *monitor, const char *line)
{
    struct explanations *explanations = monitor->explanations;
    return !monitor->startup->launch.quiet && explanations->announcements < MOST_ANNOUNCED &&
           repeats_count(explanations->announced, SLOTS, 0, line) == 0 &&
           explanations->announcements++ < MOST_ANNOUNCED;
}

void explain_denial(const struct monitor *monitor, const struct record *record)
{
    char buffer[LINE_SIZE];
    struct text line = TEXT_OVER(buffer);
    text_add_denial(&line, monitor->policy, record->request);
    bool is_news = is_news_to_person(monitor, line.data);
    if (is_news)
        print_unless_drawn_on(line.data, line.length);
    tell_refused(monitor, record, record->request->resolved, line.data, is_news);
}

void explain_refusal(const struct monitor *monitor, const struct record *record,
                     const char *subject, const char *advice)
{
    audit_refusal(&monitor->audit, record, subject, advice);
    if (!advice)
        return;
    char words[PIPE_BUF], buffer[PIPE_BUF];
    struct text line = TEXT_OVER(buffer);
    snprintf(words, sizeof words, "refused %s to %s: %s", subject, record->program, advice);
    add_message(&line, words);
    bool is_news = is_news_to_person(monitor, words);
    if (is_news)
        say("%s", words);
    tell_refused(monitor, &(struct record){.pid = record->pid}, subject, line.data, is_news);
}
