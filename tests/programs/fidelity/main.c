/* Usage: fidelity descriptors|locks|signals. Prints what a broker in between could get wrong. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fidelity.h"

enum { THREADS = 4 };

struct share {
    pthread_t thread;
    long (*work)(const char *name);
    char name[16];
    long result;
};

static void *do_share(void *memory)
{
    struct share *share = memory;
    share->result = share->work(share->name);
    return NULL;
}

long sum_over_threads(long (*work)(const char *name))
{
    struct share shares[THREADS];
    long sum = 0;
    for (int i = 0; i < THREADS; i++) {
        shares[i].work = work;
        snprintf(shares[i].name, sizeof shares[i].name, "./file%d", i);
        if (pthread_create(&shares[i].thread, NULL, do_share, &shares[i]))
            abort();
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(shares[i].thread, NULL);
        sum += shares[i].result;
    }
    return sum;
}

void write_file(const char *name, const char *text)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);
    if (fd < 0 || write(fd, text, strlen(text)) < 0 || close(fd) < 0)
        abort();
}

int main(int argc, char **argv)
{
    const char *topic = argc == 2 ? argv[1] : "";
    if (strcmp(topic, "descriptors") == 0)
        try_descriptor_limits();
    else if (strcmp(topic, "locks") == 0)
        try_locks();
    else if (strcmp(topic, "signals") == 0)
        try_signals();
    else
        return 2;
    return 0;
}
