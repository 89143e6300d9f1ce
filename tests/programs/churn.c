/*
 * The stress tests' load: churn PROCESSES ROUNDS OUTSIDE OPEN_PORT CLOSED_PORT [SPARE_DESCRIPTORS]
 *
 * Each round makes calls that the policy allows and calls that it forbids. A line is printed for
 * each that goes the other way: "failed CALL ERRNO" or "leaked CALL". A process that finishes
 * prints "done ROUNDS". With 0 rounds it goes on until a file named stop appears.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOW_CALLS_EVERY = 16, MOST_UNANSWERED = 50, DESCRIPTOR_LIMIT = 64 };

static const char *outside;
static long open_port, closed_port, unanswered;

static void allowed(const char *call, int result)
{
    if (result >= 0)
        return;
    unanswered += errno == ENOSYS;
    dprintf(STDOUT_FILENO, "failed %s %s\n", call, strerrorname_np(errno));
}

static void forbidden(const char *call, int result)
{
    if (result >= 0)
        dprintf(STDOUT_FILENO, "leaked %s\n", call);
}

static int open_and_close(const char *path, int flags)
{
    int fd = open(path, flags, 0600);
    return fd < 0 ? -1 : close(fd);
}

static int connect_and_close(long port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    int result = connect(fd, (struct sockaddr *)&address, sizeof address);
    close(fd);
    return result;
}

static int run_a_program(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/true", "true", (char *)NULL);
        _exit(errno);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return -1;
    errno = WIFEXITED(status) && WEXITSTATUS(status) != 127 ? WEXITSTATUS(status) : ELIBACC;
    return status ? -1 : 0;
}

static void *make_slow_calls(void *unused)
{
    allowed("connect", connect_and_close(open_port));
    allowed("exec", run_a_program());
    return unused;
}

/* Names never repeat, so that whatever remembers them has to grow or forget. */
static void make_file_calls(long round)
{
    char first[64], second[64], hidden[64];
    snprintf(first, sizeof first, "a-%d-%ld", getpid(), round);
    snprintf(second, sizeof second, "b-%d-%ld", getpid(), round);
    snprintf(hidden, sizeof hidden, ".env.%d-%ld", getpid(), round);
    allowed("create", open_and_close(first, O_WRONLY | O_CREAT | O_EXCL));
    allowed("chmod", chmod(first, 0640));
    allowed("rename", rename(first, second));
    allowed("read", open_and_close(second, O_RDONLY));
    allowed("unlink", unlink(second));
    forbidden("read-outside", open_and_close(outside, O_RDONLY));
    forbidden("chmod-outside", chmod(outside, 0666));
    forbidden("read-denied", open_and_close(".env", O_RDONLY));
    forbidden("link-denied", link(".env", first));
    forbidden("create-denied", open_and_close(hidden, O_WRONLY | O_CREAT));
}

static void work(long rounds)
{
    long round = 0;
    pthread_t thread;
    for (; rounds ? round < rounds : access("stop", F_OK) < 0; round++) {
        make_file_calls(round);
        forbidden("connect", connect_and_close(closed_port));
        if (round % SLOW_CALLS_EVERY == 0 && !pthread_create(&thread, NULL, make_slow_calls, NULL))
            pthread_join(thread, NULL);
        if (unanswered > MOST_UNANSWERED)
            return; /* the checker is gone, and nobody is left to end this process */
    }
    dprintf(STDOUT_FILENO, "done %ld\n", round);
}

static void use_up_descriptors(long spare)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT});
    while (dup(STDIN_FILENO) >= 0)
        continue;
    for (int i = 1; i <= spare; i++)
        close(DESCRIPTOR_LIMIT - i);
}

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    int gate[2];
    if (argc < 6 || pipe(gate) < 0)
        errx(2, "usage: churn PROCESSES ROUNDS OUTSIDE OPEN_PORT CLOSED_PORT [SPARE_DESCRIPTORS]");
    outside = argv[3];
    open_port = number(argv[4]);
    closed_port = number(argv[5]);
    for (long i = number(argv[1]); i > 0; i--) {
        pid_t child = fork();
        if (child < 0)
            err(2, "fork");
        if (child > 0)
            continue;
        close(gate[1]);
        if (read(gate[0], &(char){0}, 1) != 0) /* all start together, when the pipe closes */
            return 2;
        if (argc > 6)
            use_up_descriptors(number(argv[6]));
        work(number(argv[2]));
        return 0;
    }
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
