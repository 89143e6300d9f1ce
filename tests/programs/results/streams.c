#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <wchar.h>

#include "results.h"

/* Opening with symlinks off leaves this flag behind, on a system without openat2. */
#define HARMLESS_FLAGS O_NOFOLLOW

static void reset_files(void)
{
    unlink("new");
    int fd = open("old", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    dprintf(fd, "0123456789");
    close(fd);
}

static void print_stream(FILE *stream, const char *path)
{
    printf(" errno %s", error_name(1));
    if (stream) {
        int fd = fileno(stream);
        printf(" fd %d flags %o %d can %d %d wide %d at %ld", fd,
               fcntl(fd, F_GETFL) & ~HARMLESS_FLAGS, fcntl(fd, F_GETFD), __freadable(stream) != 0,
               __fwritable(stream) != 0, fwide(stream, 0), ftell(stream));
        if (fwide(stream, 0) <= 0) {
            printf(" got %d", getc(stream));
            fseek(stream, 0, SEEK_CUR);
            printf(" put %d", fputs("ab", stream));
            printf(" at %ld", ftell(stream));
        }
        fclose(stream);
    }
    struct stat status = {0};
    stat(path, &status);
    int next = dup(STDOUT_FILENO);
    printf(" mode %o size %ld next %d\n", status.st_mode, status.st_size, next);
    close(next);
}

static void print_reopened(const char *path, const char *mode, const char *first_mode)
{
    reset_files();
    FILE *stream = fopen("old", first_mode);
    fputs("pending", stream);
    printf("freopen %s %s from %s", path ? path : "NULL", mode, first_mode);
    errno = 0;
    print_stream(freopen(path, mode, stream), path ? path : "old");
}

void print_streams(const char *path)
{
    static const char *const modes[] = {
        "r",    "r+", "w",  "w+", "a",  "a+", "rb", "re",          "wx",          "w+x",     "ae",
        "rb+e", "rm", "rc", "rx", "rw", "z",  "",   "r,ccs=UTF-8", "w,ccs=UTF-8", "wbbbbbbx"};
    for (const char *const *mode = modes; mode < modes + COUNT(modes); mode++) {
        reset_files();
        printf("fopen %s %s", path, *mode);
        errno = 0;
        print_stream(fopen(path, *mode), path);
        print_reopened(path, *mode, "r");
        print_reopened(path, *mode, "a+");
        print_reopened(NULL, *mode, "r+");
    }
}
