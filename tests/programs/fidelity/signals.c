/* Two threads wait to open FIFOs. A signal ends the wait of one, or restarts it; a stop, of both.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fidelity.h"

enum addressee { FIRST_THREAD, SECOND_THREAD, PROCESS, STOP, ADDRESSEES };
enum { SETTLING_MICROSECONDS = 30000 };

static struct waiter {
    const char *fifo;
    _Atomic pid_t thread;
    int error;
} waiters[2] = {{.fifo = "first"}, {.fifo = "second"}};

static atomic_bool handled;

static void handle(int signal_number)
{
    (void)signal_number;
    handled = true;
}

static void *wait_for_writer(void *memory)
{
    struct waiter *waiter = memory;
    waiter->thread = gettid();
    waiter->error = open(waiter->fifo, O_RDONLY) < 0 ? errno : 0;
    return NULL;
}

static bool is_opening(pid_t thread)
{
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    int fd = open(path, O_RDONLY);
    bool asleep = read(fd, text, sizeof text - 1) > 0 && strstr(text, ") S ");
    close(fd);
    return asleep;
}

static void *disturb(void *memory)
{
    enum addressee addressee = *(enum addressee *)memory;
    while (!is_opening(waiters[0].thread) || !is_opening(waiters[1].thread))
        usleep(1000);
    usleep(SETTLING_MICROSECONDS); /* so that a supervisor has usually taken both calls */
    if (addressee == PROCESS || addressee == STOP)
        kill(getpid(), addressee == STOP ? SIGSTOP : SIGUSR1);
    else
        tgkill(getpid(), waiters[addressee].thread, SIGUSR1);
    while (addressee != STOP && !handled)
        usleep(1000);
    open(waiters[0].fifo, O_RDWR);
    open(waiters[1].fifo, O_RDWR);
    return NULL;
}

static void be_disturbed(enum addressee addressee, int flags)
{
    static const char *const names[] = {"first thread", "second thread", "process", "stop"};
    pthread_t second, disturber;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = flags}, NULL);
    pthread_create(&second, NULL, wait_for_writer, &waiters[1]);
    pthread_create(&disturber, NULL, disturb, &addressee);
    wait_for_writer(&waiters[0]);
    pthread_join(second, NULL);
    pthread_join(disturber, NULL);
    dprintf(STDOUT_FILENO, "%s%s: errors %d %d\n", names[addressee], flags ? ", restarting" : "",
            waiters[0].error, waiters[1].error);
}

void try_signals(void)
{
    mkfifo(waiters[0].fifo, 0600);
    mkfifo(waiters[1].fifo, 0600);
    for (int trial = 0; trial < 2 * ADDRESSEES; trial++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            be_disturbed((enum addressee)(trial / 2), trial % 2 ? SA_RESTART : 0);
            _exit(0);
        }
        while (waitpid(child, &status, WUNTRACED) > 0 && WIFSTOPPED(status))
            kill(child, SIGCONT);
    }
}
