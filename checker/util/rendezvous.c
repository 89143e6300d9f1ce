#include "util/rendezvous.h"

#include <bsd/string.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/directories.h"
#include "base/proc_path.h"
#include "base/sys.h"
#include "load/locations.h"
#include "util/liveness.h"

static int open_place(const char *place, bool create)
{
    struct arena arena = {0};
    const char *path = join_path(&arena, state_directory(&arena), place);
    int error = create ? make_directories(path) : 0;
    int directory = error ? error : sys_open(AT_FDCWD, path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
    arena_free(&arena);
    return directory;
}

/* Nobody may read it, so that a run which may read the state directory can take no lock on it. */
static int open_lock(int directory, int flags)
{
    return sys_open(directory, ".lock", O_WRONLY | O_NOFOLLOW | flags, 0200);
}

/* `call` is bind or connect. Through the descriptor, since the path may be too long an address. */
static int open_socket(int directory, const char *name, long call, int type)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%s",
             own_descriptor_path(directory).text, name);
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;
    long error = sys_call(call, fd, &address, sizeof address);
    if (!error && call == SYS_bind)
        error = sys_call(SYS_listen, fd, SOMAXCONN);
    if (!error && !(type & SOCK_NONBLOCK))
        error = sys_call(SYS_fcntl, fd, F_SETFL, 0);
    if (error)
        sys_close(fd);
    return error ? (int)error : fd;
}

static int is_socket_name(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Removes the sockets of dead processes on the way. */
static const char **live_names(int directory, int lock, struct arena *arena)
{
    struct dirent **entries = NULL;
    int count = lock < 0 ? 0 : scandirat(directory, ".", &entries, is_socket_name, alphasort);
    const char **names = arena_take(arena, (size_t)(count > 0 ? count + 1 : 1) * sizeof *names);
    for (int i = 0, live = 0; i < count; free(entries[i++])) {
        if (is_marked_live(lock, entries[i]->d_name))
            names[live++] = arena_copy(arena, entries[i]->d_name);
        else
            unlinkat(directory, entries[i]->d_name, 0);
    }
    free(entries);
    return names;
}

static int claim_name(struct rendezvous *own, int type)
{
    struct arena arena = {0};
    if (own->directory < 0)
        return own->directory;
    if ((own->lock = open_lock(own->directory, O_CREAT)) < 0)
        return own->lock;
    live_names(own->directory, own->lock, &arena);
    arena_free(&arena);
    return mark_live(own->lock, own->name) ? open_socket(own->directory, own->name, SYS_bind, type)
                                           : -errno;
}

struct rendezvous rendezvous_listen(const char *place, const char *name, int type)
{
    struct rendezvous own = {.directory = open_place(place, true), .lock = -1};
    if (name)
        strlcpy(own.name, name, sizeof own.name);
    else
        snprintf(own.name, sizeof own.name, "%d-%08x", getpid(), arc4random());
    own.listener = claim_name(&own, type);
    return own;
}

void rendezvous_leave(const struct rendezvous *rendezvous)
{
    if (rendezvous->listener >= 0)
        unlinkat(rendezvous->directory, rendezvous->name, 0);
}

const char **rendezvous_names(const char *place, struct arena *arena)
{
    SCOPED int directory = open_place(place, false);
    SCOPED int lock = directory < 0 ? directory : open_lock(directory, 0);
    return live_names(directory, lock, arena);
}

static struct ucred credentials_of(int connection)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

int rendezvous_connect(const char *place, const char *name, int type)
{
    SCOPED int directory = open_place(place, false);
    SCOPED int lock = directory < 0 ? directory : open_lock(directory, 0);
    if (lock < 0 || !is_marked_live(lock, name))
        return -ECONNREFUSED;
    int connection = open_socket(directory, name, SYS_connect, type);
    if (connection < 0 || credentials_of(connection).uid == geteuid())
        return connection;
    sys_close(connection);
    return -EPERM;
}

int rendezvous_accept(int listener)
{
    for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
         sys_close(connection))
        if (credentials_of(connection).uid == geteuid())
            return connection;
    return -errno;
}

pid_t rendezvous_peer(int connection)
{
    return credentials_of(connection).pid;
}
