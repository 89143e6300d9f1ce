/*
 * Usage: racer SWAP ACTION ROUNDS GOOD BAD
 * One thread repeats an action on a target, while another keeps swapping the good target for the
 * bad one. Prints whatever it learns of the bad one, then how many rounds went through and how many
 * did not. With the action "wait" it only swaps, until its input ends.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { SWAPPED_FD = 100, PORT = 8000 };

static char *names[2]; /* good, bad */
static char path[PATH_MAX];
static struct sockaddr_in address;

static void swap_path(int side)
{
    for (size_t i = 0; names[side][i]; i++)
        ((volatile char *)path)[i] = names[side][i];
}

/* The directory "a" trades places with the symlink "link". */
static void swap_symlink(int side)
{
    (void)side;
    renameat2(AT_FDCWD, "a", AT_FDCWD, "link", RENAME_EXCHANGE);
}

static void swap_descriptor(int side)
{
    static int descriptors[2];
    if (!descriptors[side]) {
        descriptors[side] = open(names[side], side ? O_PATH : O_RDWR);
        snprintf(path, sizeof path, "/proc/self/fd/%d", SWAPPED_FD);
    }
    dup2(descriptors[side], SWAPPED_FD);
}

static void swap_address(int side)
{
    address.sin_family = AF_INET;
    address.sin_port = htons(PORT);
    *(volatile in_addr_t *)&address.sin_addr.s_addr = inet_addr(names[side]);
}

static void swap_nothing(int side)
{
    (void)side;
    usleep(100000);
}

static void report(const char *text)
{
    static bool reported;
    if (!reported)
        puts(text);
    reported = true;
}

static bool try_read(void)
{
    char text[64] = "";
    int fd = open(path, O_RDONLY);
    if (fd >= 0 && read(fd, text, sizeof text - 1) > 0) /* the good file is empty */
        report(text);
    return fd >= 0 && close(fd) == 0;
}

static bool try_write(void)
{
    int fd = open(path, O_WRONLY);
    return fd >= 0 && write(fd, "!", 1) + close(fd) == 1;
}

static bool try_chmod(void)
{
    return chmod(path, 0700) == 0;
}

static bool try_unlink(void)
{
    return unlink(path) == 0 && mknod(names[0], 0600, 0) == 0;
}

static bool try_rename(void)
{
    return rename(path, "moved") == 0 && rename("moved", names[0]) == 0;
}

static bool try_connect(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    bool went = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno != EACCES;
    close(fd);
    return went;
}

static bool try_sendmsg(void)
{
    static int fd;
    struct iovec data = {"!", 1};
    struct msghdr message = {
        .msg_name = &address, .msg_namelen = sizeof address, .msg_iov = &data, .msg_iovlen = 1};
    if (!fd)
        fd = socket(AF_INET, SOCK_DGRAM, 0);
    return sendmsg(fd, &message, 0) == 1;
}

static int start_target(void *unused)
{
    (void)unused;
    execve(path, (char *[]){"racer", names[1], NULL}, (char *[]){NULL});
    return 1;
}

/* Both targets are copies of this program. The child shares the memory that is being rewritten. */
static bool try_exec(void)
{
    static _Alignas(16) char stack[64 * 1024];
    int status = -1;
    waitpid(clone(start_target, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL),
            &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EEXIST)
        report("the bad program ran");
    return status == 0;
}

static bool is_this_program(const char *name)
{
    struct stat own, named;
    return stat("/proc/self/exe", &own) == 0 && stat(name, &named) == 0 &&
           own.st_ino == named.st_ino;
}

static bool try_wait(void)
{
    return getchar() == EOF;
}

static const struct swap {
    const char *name;
    void (*to)(int side);
    unsigned burst;
} swaps[] = {{"path", swap_path, 501},
             {"symlink", swap_symlink, 1},
             {"descriptor", swap_descriptor, 51},
             {"address", swap_address, 101},
             {"nothing", swap_nothing, 1}};

static const struct action {
    const char *name;
    bool (*attempt)(void);
} actions[] = {{"read", try_read},       {"write", try_write},   {"chmod", try_chmod},
               {"unlink", try_unlink},   {"rename", try_rename}, {"connect", try_connect},
               {"sendmsg", try_sendmsg}, {"exec", try_exec},     {"wait", try_wait}};

/* Bursts race on another core. Waking from the naps between them races on the same one. */
static void *keep_swapping(void *chosen)
{
    const struct swap *swap = chosen;
    for (int side = 0;; usleep(1))
        for (unsigned i = 0; i < swap->burst; i++)
            swap->to(side ^= 1);
    return NULL;
}

static void race(const struct swap *swap, const struct action *action, long rounds)
{
    pthread_t swapper;
    long went = 0;
    snprintf(path, sizeof path, "%s", names[0]);
    swap->to(1);
    swap->to(0);
    pthread_create(&swapper, NULL, keep_swapping, (void *)swap);
    for (long i = 0; i < rounds; i++)
        went += action->attempt();
    printf("%ld %ld\n", went, rounds - went);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return argc == 2 && is_this_program(argv[1]) ? EEXIST : 0;
    names[0] = argv[4];
    names[1] = argv[5];
    for (size_t i = 0; i < COUNT(swaps); i++)
        for (size_t j = 0; j < COUNT(actions); j++)
            if (strcmp(swaps[i].name, argv[1]) == 0 && strcmp(actions[j].name, argv[2]) == 0)
                race(&swaps[i], &actions[j], strtol(argv[3], NULL, 10));
    return 0;
}
