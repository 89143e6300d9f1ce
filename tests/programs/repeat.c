/* The benchmark's inner loops. Each prints one number. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int open_and_close(const char *path)
{
    int fd = open(path, O_RDONLY);
    return fd < 0 ? -1 : close(fd);
}

static int fork_and_exec(const char *path)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        execl(path, path, (char *)NULL);
        _exit(1);
    }
    waitpid(child, &status, 0);
    return status;
}

static int time_loop(int (*step)(const char *), long count, const char *path)
{
    double start = seconds_now();
    for (long i = 0; i < count; i++) {
        if (step(path) != 0) {
            perror(path);
            return 1;
        }
    }
    printf("%f\n", seconds_now() - start);
    return 0;
}

static void tick(int signal_number)
{
    (void)signal_number;
}

/* Under a 1 kHz timer whose handler has no SA_RESTART. */
static int count_interruptions(long count, const char *path)
{
    long interrupted = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (long i = 0; i < count; i++)
        interrupted += open_and_close(path) < 0 && errno == EINTR;
    printf("%ld\n", interrupted);
    return 0;
}

/* KiB that this process has written to, once the hooks have been used. */
static int print_private_memory(const char *path)
{
    char line[256];
    FILE *rollup = open_and_close(path) == 0 ? fopen("/proc/self/smaps_rollup", "r") : NULL;
    if (!rollup)
        return 1;
    while (fgets(line, sizeof line, rollup))
        if (strncmp(line, "Anonymous:", strlen("Anonymous:")) == 0)
            printf("%ld\n", strtol(line + strlen("Anonymous:"), NULL, 10));
    return fclose(rollup);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: repeat open|exec|interrupt|memory COUNT PATH\n", stderr);
        return 2;
    }
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "interrupt") == 0)
        return count_interruptions(count, argv[3]);
    if (strcmp(argv[1], "memory") == 0)
        return print_private_memory(argv[3]);
    return time_loop(strcmp(argv[1], "exec") == 0 ? fork_and_exec : open_and_close, count, argv[3]);
}
