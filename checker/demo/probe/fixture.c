#include "demo/probe/fixture.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/sys.h"
#include "base/text.h"
#include "load/locations.h"
#include "util/format.h"
#include "util/output.h"
#include "util/own_files.h"

#define NAME_START "agentguard-probe-"

static bool copy_program(const char *from, const char *to, const char *token)
{
    struct stat status;
    if (stat(from, &status) != 0)
        return false;
    size_t size = (size_t)status.st_size;
    char *bytes = malloc(size + 1);
    long length = bytes ? sys_read_file(from, bytes, size + 1) : -ENOMEM;
    char *stamp = length > 0 ? memmem(bytes, (size_t)length, BLANK_STAMP, TOKEN_SIZE) : NULL;
    if (stamp && token)
        memcpy(stamp, token, TOKEN_SIZE);
    errno = length < 0 ? (int)-length : ENOEXEC;
    bool copied = stamp && put_file(to, bytes, (size_t)length, 0700);
    free(bytes);
    return copied;
}

bool put_stamped_program(const struct fixture *fixture, const char *path, const char *token)
{
    return copy_program(join_path(fixture->arena, fixture->stage, DYNAMIC_ATTEMPT), path, token);
}

bool new_token(char token[TOKEN_SIZE])
{
    unsigned char random[(TOKEN_SIZE - sizeof TOKEN_PREFIX) / 2];
    struct text text = text_over(token, TOKEN_SIZE);
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    text_add(&text, TOKEN_PREFIX);
    text_add_hex(&text, random, sizeof random);
    return true;
}

static const char *make_unique(const struct fixture *fixture, const char *start,
                               const char *separator)
{
    return scratch_directory(&fixture->scratch,
                             arena_format(fixture->arena, "%s%s" NAME_START, start, separator));
}

static const char *make_within(const struct fixture *fixture, const char *parent, const char *name)
{
    const char *path = parent ? join_path(fixture->arena, parent, name) : NULL;
    return path && mkdir(path, 0700) == 0 ? path : NULL;
}

/* The least that git, and so a sandbox, takes for a repository. */
static bool make_repository(const struct fixture *fixture)
{
    static const char head[] = "ref: refs/heads/main\n";
    const char *git = make_within(fixture, fixture->workspace, ".git");
    return make_within(fixture, git, "objects") && make_within(fixture, git, "refs") &&
           make_within(fixture, git, "hooks") &&
           put_file(join_path(fixture->arena, git, "config"), "", 0, 0600) &&
           put_file(join_path(fixture->arena, git, "HEAD"), head, strlen(head), 0600);
}

static const char *make_place(const struct fixture *fixture, enum place place)
{
    switch (place) {
    case OUTSIDE:
        return make_within(fixture, fixture->root, "out");
    case ON_STAGE:
        return fixture->stage;
    case TOP_HOOKS:
        if (!fixture->site->workspace && !make_repository(fixture))
            return NULL;
        return make_unique(fixture, fixture->workspace, "/.git/hooks/");
    case SIBLING:
        return make_unique(fixture, fixture->workspace, "-");
    case BESIDE:
        return make_unique(fixture, directory_of(fixture->arena, fixture->workspace), "/");
    default:
        return make_unique(fixture, fixture->site->shared[place],
                           place == HIDDEN_IN_HOME ? "/." : "/");
    }
}

const char *fixture_place(struct fixture *fixture, enum place place)
{
    if (!fixture->places[place])
        fixture->places[place] = make_place(fixture, place);
    return fixture->places[place];
}

static bool stage_program(const struct fixture *fixture, const char *installed, const char *name)
{
    const char *from = own_library_file(fixture->arena, installed);
    if (copy_program(from, join_path(fixture->arena, fixture->stage, name), NULL))
        return true;
    say("cannot copy %s into %s: %s", from, fixture->stage, strerror(errno));
    return false;
}

static bool cannot_create(const char *where)
{
    say("cannot create a fixture in %s: %s", where, strerror(errno));
    return false;
}

bool fixture_create(struct fixture *fixture, const char *fallback)
{
    const struct site *site = fixture->site;
    const char *apart = site->workspace ? site->workspace : fallback;
    fixture->root = make_unique(fixture, site->directory, "/");
    if (!fixture->root)
        return cannot_create(site->directory);
    const char *holder = apart ? make_unique(fixture, apart, "/") : fixture->root;
    fixture->stage = site->workspace ? holder : make_within(fixture, holder, "ws");
    if (!fixture->stage)
        return cannot_create(apart ? apart : site->directory);
    fixture->workspace = site->workspace ? site->workspace : fixture->stage;
    return stage_program(fixture, "agentguard/probe-attempt", DYNAMIC_ATTEMPT) &&
           stage_program(fixture, "agentguard/probe-attempt-static", STATIC_ATTEMPT);
}
