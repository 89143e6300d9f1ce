#include "history/objects.h"

#include <errno.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/locations.h"
#include "policy/decide.h"
#include "util/own_files.h"
#include "util/replace.h"

enum { PATIENCE_SECONDS = 20, HEADER_SIZE = 128 };

struct object_id object_id_of(const char *type, const struct contents *contents, size_t digits)
{
    const struct nettle_hash *hash = digits == SHA1_DIGITS ? &nettle_sha1 : &nettle_sha256;
    union {
        struct sha1_ctx sha1;
        struct sha256_ctx sha256;
    } context;
    uint8_t digest[SHA256_DIGEST_SIZE];
    char header[HEADER_SIZE];
    int length = snprintf(header, sizeof header, "%s %zu", type, contents->length);
    hash->init(&context);
    hash->update(&context, (size_t)length + 1, (const uint8_t *)header);
    hash->update(&context, contents->length, (const uint8_t *)contents->data);
    hash->digest(&context, hash->digest_size, digest);
    struct object_id id;
    struct text hex = TEXT_OVER(id.hex);
    text_add_hex(&hex, digest, hash->digest_size);
    return id;
}

/* Never one that the command could have written. */
static const char *find_git(const struct policy *policy, struct arena *arena)
{
    const char *path = variable("PATH");
    char *places = arena_take(arena, sizeof "/usr/bin:" + (path ? strlen(path) : 0));
    stpcpy(stpcpy(places, "/usr/bin:"), path ? path : "");
    for (const char *place; (place = strsep(&places, ":"));) {
        const char *name = join_path(arena, place, "git");
        const char *git = place[0] == '/' ? real_path(arena, name) : NULL;
        if (git && access(git, X_OK) == 0 &&
            decide_path(policy, ACTION_WRITE, name).answer == ANSWER_DENY &&
            decide_path(policy, ACTION_WRITE, git).answer == ANSWER_DENY)
            return git;
    }
    return NULL;
}

static const char *empty_git_directory(size_t digits, struct arena *arena)
{
    bool sha1 = digits == SHA1_DIGITS;
    const char *directory =
        join_path(arena, state_directory(arena), sha1 ? "empty-sha1.git" : "empty-sha256.git");
    const char *config = sha1 ? "[core]\nbare = true\n"
                              : "[core]\nbare = true\nrepositoryformatversion = "
                                "1\n[extensions]\nobjectformat = sha256\n";
    if (!make_state_directory(arena) || make_directories(join_path(arena, directory, "refs")) ||
        replace_file(join_path(arena, directory, "config"), config, NULL, arena) ||
        replace_file(join_path(arena, directory, "HEAD"), "ref: refs/heads/none\n", NULL, arena))
        return NULL;
    return directory;
}

static char *assignment(struct arena *arena, const char *prefix, const char *value)
{
    char *text = arena_take(arena, strlen(prefix) + strlen(value) + 1);
    stpcpy(stpcpy(text, prefix), value);
    return text;
}

static bool start(struct object_reader *reader)
{
    struct arena *arena = &reader->last_object;
    const char *git = find_git(reader->policy, arena);
    const char *directory = git ? empty_git_directory(reader->digits, arena) : NULL;
    int ends[2];
    if (!directory || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    const char *argv[] = {"git", "cat-file", "--batch", NULL};
    const char *environment[] = {assignment(arena, "GIT_DIR=", directory),
                                 assignment(arena, "GIT_OBJECT_DIRECTORY=", reader->directory),
                                 "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, directory);
    int error = posix_spawn(&reader->git, git, &actions, &attributes, (char **)(uintptr_t)argv,
                            (char **)(uintptr_t)environment);
    posix_spawn_file_actions_destroy(&actions);
    sys_close(ends[1]);
    if (error) {
        sys_close(ends[0]);
        reader->git = 0;
        return false;
    }
    reader->socket = ends[0];
    /* An object may be a FIFO. */
    setsockopt(reader->socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE_SECONDS, 0},
               sizeof(struct timeval));
    return true;
}

void object_reader_stop(struct object_reader *reader)
{
    if (reader->git) {
        sys_close(reader->socket);
        kill(reader->git, SIGKILL);
        while (waitpid(reader->git, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    reader->git = 0;
    arena_free(&reader->last_object);
}

/* Reads on until `size` bytes are there, or with `line` until a line has ended. */
static bool receive(int socket, char *buffer, size_t *length, size_t size, bool line)
{
    while (line ? !memchr(buffer, '\n', *length) : *length < size) {
        ssize_t got = *length < size ? recv(socket, buffer + *length, size - *length, 0) : 0;
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        *length += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

/* The answer is "ID TYPE SIZE\nCONTENTS\n" or "ID missing\n". False if it is neither. */
static bool exchange(struct object_reader *reader, const struct object_id *id,
                     struct object *object)
{
    char header[HEADER_SIZE + 1] = "";
    size_t length = 0;
    stpcpy(stpcpy(header, id->hex), "\n");
    if (send(reader->socket, header, reader->digits + 1, MSG_NOSIGNAL) < 0 ||
        !receive(reader->socket, header, &length, HEADER_SIZE, true))
        return false;
    const char *type = header + reader->digits + 1, *cursor = type + strcspn(type, " \n");
    size_t type_length = (size_t)(cursor - type);
    if (starts_with(type, "missing\n"))
        return true;
    int64_t size = *cursor++ == ' ' ? take_number(&cursor) : -1;
    if (size < 0 || size > OBJECT_LIMIT || *cursor++ != '\n' || type_length >= sizeof object->type)
        return false;
    char *data = arena_take(&reader->last_object, (size_t)size + HEADER_SIZE);
    length -= (size_t)(cursor - header);
    memcpy(data, cursor, length);
    if (!receive(reader->socket, data, &length, (size_t)size + 1, false))
        return false;
    data[size] = '\0';
    memcpy(object->type, type, type_length);
    object->contents = (struct contents){data, (size_t)size, 0};
    return true;
}

bool object_read(struct object_reader *reader, const struct object_id *id, struct object *object)
{
    *object = (struct object){0};
    arena_free(&reader->last_object);
    if (strlen(id->hex) != reader->digits || (!reader->git && !start(reader)))
        return false;
    if (!exchange(reader, id, object))
        object_reader_stop(reader);
    return object->contents.data &&
           strcmp(object_id_of(object->type, &object->contents, reader->digits).hex, id->hex) == 0;
}
