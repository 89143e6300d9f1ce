/*
 * Makes one file call for each line of input, and prints what came of it.
 * A line is "CALL FLAGS MODE DIR NAME DIR NAME", with each name in hex after an x.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct order {
    const char *call;
    int flags;
    mode_t mode;
    int dir, other_dir;
    const char *name, *other;
};

static int take_number(char **line)
{
    return (int)strtol(strsep(line, " "), NULL, 10);
}

static const char *take_name(char **line)
{
    char *name = strsep(line, " \n"), *end = name;
    for (const char *hex = name + 1; *hex; hex += 2)
        *end++ = (char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    *end = '\0';
    return name;
}

/* Shows which file was opened, and how, by using it. */
static int describe(int fd)
{
    char content[32] = "";
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    printf("fd=%d flags=%o cloexec=%d mode=%o", fd, fcntl(fd, F_GETFL), fcntl(fd, F_GETFD),
           status.st_mode);
    ssize_t got = read(fd, content, sizeof content - 1), put = write(fd, "+", 1);
    printf(" read=%zd:%s written=%zd ", got, content, put);
    return close(fd);
}

/* Keeps a directory open under a chosen number. */
static int hold(const struct order *order)
{
    int fd = openat(order->dir, order->name, O_PATH | O_DIRECTORY);
    return fd < 0 || dup2(fd, order->other_dir) < 0 ? -1 : close(fd);
}

static int obey(const struct order *o)
{
#define CALL(word, action)          \
    if (strcmp(o->call, word) == 0) \
    return action
    CALL("open", describe(open(o->name, o->flags, o->mode)));
    CALL("openat", describe(openat(o->dir, o->name, o->flags, o->mode)));
    CALL("mkdir", mkdir(o->name, o->mode));
    CALL("mkdirat", mkdirat(o->dir, o->name, o->mode));
    CALL("rename", rename(o->name, o->other));
    CALL("renameat", renameat2(o->dir, o->name, o->other_dir, o->other, (unsigned)o->flags));
    CALL("link", link(o->name, o->other));
    CALL("linkat", linkat(o->dir, o->name, o->other_dir, o->other, o->flags));
    CALL("symlink", symlink(o->other, o->name));
    CALL("symlinkat", symlinkat(o->other, o->dir, o->name));
    CALL("unlink", unlink(o->name));
    CALL("unlinkat", unlinkat(o->dir, o->name, o->flags));
    CALL("rmdir", rmdir(o->name));
    CALL("chmod", chmod(o->name, o->mode));
    CALL("chmodat", fchmodat(o->dir, o->name, o->mode, o->flags));
    CALL("truncate", truncate(o->name, o->mode));
    CALL("chdir", chdir(o->name));
    CALL("hold", hold(o));
    errx(2, "unknown call %s", o->call);
}

int main(void)
{
    char *buffer = NULL;
    size_t size = 0;
    umask(022);
    while (getline(&buffer, &size, stdin) > 0) {
        char *line = buffer;
        struct order order = {.call = strsep(&line, " ")};
        order.flags = take_number(&line);
        order.mode = (mode_t)take_number(&line);
        order.dir = take_number(&line);
        order.name = take_name(&line);
        order.other_dir = take_number(&line);
        order.other = take_name(&line);
        puts(obey(&order) < 0 ? strerrorname_np(errno) : "ok");
        fflush(stdout);
    }
    free(buffer);
    return 0;
}
