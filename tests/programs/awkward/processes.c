#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "awkward.h"

enum { VFORKS = 1000, LARGE_ENVIRONMENT = 600, FORKS = 100, THREADS = 4, SMALL_STACK = 8192 };

static long mapped_pages(void)
{
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    long pages = read(fd, text, sizeof text - 1) > 0 ? strtol(text, NULL, 10) : -1;
    close(fd);
    return pages;
}

static unsigned long environment_checksum(void)
{
    unsigned long sum = (unsigned long)environ;
    for (char **entry = environ; *entry; entry++)
        for (const char *byte = *entry; *byte; byte++)
            sum = sum * 31 + (unsigned char)*byte;
    return sum;
}

/* Of each five: three environments that work, a missing program, and one that may not run. */
static int vfork_round(int round)
{
    static char *large[LARGE_ENVIRONMENT + 1];
    for (int i = 0; i < LARGE_ENVIRONMENT; i++)
        large[i] = "A=b";
    const char *programs[] = {"/bin/true", "/bin/true", "/bin/true", "/absent", forbidden};
    char **environments[] = {environ, large + LARGE_ENVIRONMENT, large, large, environ};
    const char *volatile program = programs[round % 5];
    char **volatile environment = environments[round % 5];
    pid_t child = vfork();
    if (child == 0) {
        execve(program, (char *[]){"true", NULL}, environment);
        _exit(1);
    }
    return exit_status(child) == 0;
}

void many_vforks(void)
{
    int succeeded = 0;
    for (int i = 0; i < 10; i++)
        vfork_round(i);
    long pages = mapped_pages();
    unsigned long checksum = environment_checksum();
    int first_free = dup(0);
    close(first_free);
    for (int i = 0; i < VFORKS; i++)
        succeeded += vfork_round(i);
    printf("succeeded %d\ngrowth %ld\n", succeeded, mapped_pages() - pages);
    printf("environment_changed %d\n", checksum != environment_checksum());
    printf("descriptors_leaked %d\nleaks %d\n", dup(0) - first_free, can_open(forbidden));
}

static atomic_int failures, leaks, handled;
static atomic_bool finished;

static void try_both(void)
{
    failures += !can_open(allowed);
    leaks += can_open(forbidden);
}

static void on_signal(int number)
{
    int saved_errno = errno;
    (void)number;
    try_both();
    handled++;
    errno = saved_errno;
}

static void *keep_opening(void *unused)
{
    while (!finished)
        try_both();
    return unused;
}

static int open_in_child(void *unused)
{
    (void)unused;
    return !can_open(allowed);
}

void threads_and_signals(void)
{
    static _Alignas(16) char stack[64 * 1024];
    pthread_t threads[THREADS];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, keep_opening, NULL);
    for (int i = 0; i < FORKS; i++) {
        pthread_kill(threads[i % THREADS], SIGUSR1);
        pid_t child = i % 2 ? fork() : clone(open_in_child, stack + sizeof stack, 0, NULL);
        if (child == 0)
            _exit(open_in_child(NULL));
        failures += exit_status(child) != 0;
    }
    finished = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("failures %d\nleaks %d\nhandled %d\n", failures, leaks, handled);
}

/* Overrunning it is a crash, not a silent scribble. */
static char *fenced_stack(size_t size)
{
    size_t fence = 1024UL * 1024;
    char *memory = mmap(NULL, fence + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + fence, size, PROT_READ | PROT_WRITE);
    return memory + fence;
}

static int exec_from_small_stack(void *unused)
{
    (void)unused;
    try_both();
    failures += rename(allowed, "moved") < 0 || rename("moved", allowed) < 0;
    execv(forbidden, (char *[]){"forbidden", NULL});
    execvpe("true", (char *[]){"true", NULL}, (char *[]){NULL});
    return 1;
}

void small_stacks(void)
{
    char *top = fenced_stack(SMALL_STACK) + SMALL_STACK;
    failures += exit_status(clone(exec_from_small_stack, top, CLONE_VM | CLONE_VFORK, NULL)) != 0;

    size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + SMALL_STACK / 2;
    sigaltstack(&(stack_t){.ss_sp = fenced_stack(size), .ss_size = size}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    printf("failures %d\nleaks %d\nhandled %d\n", failures, leaks, handled);
}
