/*
 * Usage: race ROOT NAME OTHER
 * Reads NAME through open_beneath, while a second process keeps exchanging NAME and OTHER.
 * Stops after about two seconds, or five if nothing has leaked.
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

int open_beneath(const char *root, const char *name);

static void swap_for_ever(int root, const char *name, const char *other)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (renameat2(root, name, root, other, RENAME_EXCHANGE) == 0)
        continue;
    err(1, "cannot exchange %s and %s", name, other);
}

int main(int argc, char **argv)
{
    long harmless = 0, refused = 0, leaked = 0;
    if (argc != 4)
        errx(2, "usage: race ROOT NAME OTHER");
    pid_t swapper = fork();
    if (swapper < 0)
        err(1, "fork");
    if (swapper == 0)
        swap_for_ever(open(argv[1], O_PATH), argv[2], argv[3]);

    for (time_t start = time(NULL); time(NULL) - start <= (leaked ? 1 : 4);) {
        char text[64] = "";
        int fd = open_beneath(argv[1], argv[2]);
        if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
            refused++;
        else if (strstr(text, "secret"))
            leaked++;
        else
            harmless++;
        if (fd >= 0)
            close(fd);
    }
    kill(swapper, SIGKILL);
    printf("harmless %ld, refused %ld, leaked %ld\n", harmless, refused, leaked);
    return 0;
}
