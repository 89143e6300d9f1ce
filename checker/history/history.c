#include "history/history.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>

#include "base/sys.h"
#include "history/tips.h"
#include "load/git_survey.h"
#include "load/locations.h"
#include "policy/git_layout.h"

enum { MOST_STORES = 1024, MOST_MODULE_DEPTH = 16, MOST_ANSWERS = 100 * 1000 };

/* One git directory. It is known by its inode, which a rename does not change. */
struct store {
    struct store *next;
    struct stat identity;
    struct commits commits;
};

struct history {
    pthread_mutex_t lock;
    const struct policy *policy;
    struct arena arena;
    struct git_repository own; /* the workspace's; all NULL if it has none */
    struct store *stores;
    size_t store_count, answer_count;
    int module_depth;
    void *held, *not_held; /* tsearch trees of keys */
    struct object_reader reader;
};

struct query {
    const char *relative_path;
    struct object_id blob; /* empty for any */
    bool is_link, tips_only;
};

struct history *history_new(const struct policy *policy, struct arena *arena)
{
    struct history *history = arena_take(arena, sizeof *history);
    pthread_mutex_init(&history->lock, NULL);
    history->policy = policy;
    if (!git_repository_around(&history->own, policy->workspace, arena))
        history->own = (struct git_repository){0};
    return history;
}

static struct store *known_store(const struct history *history, const char *directory,
                                 struct stat *identity)
{
    struct store *store = sys_stat(AT_FDCWD, directory, identity, 0) ? NULL : history->stores;
    while (store && !same_file(&store->identity, identity))
        store = store->next;
    return store;
}

static void note_store(struct history *history, const char *directory);

/* A submodule's name may have slashes in it. */
static void note_module(void *context, const char *parent, const char *name, unsigned type)
{
    struct history *history = context;
    struct stat status;
    if ((type != DT_DIR && type != DT_UNKNOWN) || history->module_depth == MOST_MODULE_DEPTH)
        return;
    const char *directory = join_path(&history->arena, parent, name);
    history->module_depth++;
    if (sys_stat(AT_FDCWD, join_path(&history->arena, directory, "HEAD"), &status, 0) == 0)
        note_store(history, directory);
    else
        visit_directory(directory, MOST_STORES, note_module, history);
    history->module_depth--;
}

static void note_store(struct history *history, const char *directory)
{
    struct stat identity;
    if (known_store(history, directory, &identity) || !S_ISDIR(identity.st_mode) ||
        history->store_count == MOST_STORES)
        return;
    struct store *store = arena_take(&history->arena, sizeof *store);
    *store = (struct store){history->stores, identity, {.arena = &history->arena}};
    history->stores = store;
    history->store_count++;
    commits_add_tips(&store->commits, directory);
    note_module(history, directory, "modules", DT_DIR);
}

/* The length of the outermost git directory that holds `path`, or 0. */
static size_t git_directory_length(const struct history *history, const char *path)
{
    const char *inner = strstr(path, "/.git/");
    if (history->own.common && path_within(path, history->own.common))
        return strlen(history->own.common);
    if (!inner || (history->policy->private_tmp && path_within(path, history->policy->private_tmp)))
        return 0;
    return (size_t)(inner - path) + strlen("/.git");
}

static void note_directory_around(struct history *history, const char *path, size_t length)
{
    char directory[PATH_MAX];
    if (length == 0 || length >= sizeof directory)
        return;
    *(char *)mempcpy(directory, path, length) = '\0';
    note_store(history, directory);
}

void history_will_change(struct history *history, const char *path)
{
    size_t length = git_directory_length(history, path);
    if (!length)
        return;
    pthread_mutex_lock(&history->lock);
    note_directory_around(history, path, length);
    pthread_mutex_unlock(&history->lock);
}

/* An entry of a tree is "MODE NAME", a NUL, and the id in binary. Returns the mode, or NULL. */
static const char *find_entry(const struct contents *tree, const char *name, size_t digits,
                              struct object_id *id)
{
    size_t length = strcspn(name, "/");
    for (const char *at = tree->data, *end = at + tree->length; at < end;) {
        const char *mode = at, *space = strchr(at, ' '), *binary = at + strlen(at) + 1;
        if (!space || end - binary < (ptrdiff_t)digits / 2)
            return NULL;
        at = binary + digits / 2;
        if (strncmp(space + 1, name, length) == 0 && !space[1 + length]) {
            struct text hex = TEXT_OVER(id->hex);
            text_add_hex(&hex, binary, digits / 2);
            return mode;
        }
    }
    return NULL;
}

static bool tree_has(struct object_reader *reader, struct object_id id, const struct query *query)
{
    const char *mode = NULL;
    struct object tree;
    for (const char *name = query->relative_path; name; name = strchr(name, '/')) {
        name += *name == '/';
        if (!object_read(reader, &id, &tree) || strcmp(tree.type, "tree") != 0 ||
            !(mode = find_entry(&tree.contents, name, reader->digits, &id)))
            return false;
    }
    if (!query->blob.hex[0])
        return starts_with(mode, "100") || starts_with(mode, "120");
    return starts_with(mode, query->is_link ? "120" : "100") && strcmp(id.hex, query->blob.hex) == 0;
}

static void read_commit(struct object_reader *reader, struct commits *commits, struct commit *commit)
{
    struct object object;
    commit->was_read = true;
    if (!object_read(reader, &commit->id, &object) ||
        (strcmp(object.type, "commit") != 0 && strcmp(object.type, "tag") != 0))
        return;
    for (const char *line; (line = strsep(&object.contents.data, "\n")) && *line;) {
        if (starts_with(line, "tree ") && strlen(line + strlen("tree ")) == commits->digits)
            stpcpy(commit->tree.hex, line + strlen("tree "));
        else if (starts_with(line, "parent ") || starts_with(line, "object "))
            commits_add(commits, strchr(line, ' ') + 1, false);
    }
}

static bool commits_have(struct object_reader *reader, struct commits *commits,
                         const struct query *query)
{
    struct object blob;
    if (query->blob.hex[0] && !object_read(reader, &query->blob, &blob))
        return false;
    for (struct commit *commit = commits->first; commit && (commit->is_tip || !query->tips_only);
         commit = commit->next) {
        if (!commit->was_read)
            read_commit(reader, commits, commit);
        if (commit->tree.hex[0] && tree_has(reader, commit->tree, query))
            return true;
        if (!reader->git)
            return false;
    }
    return false;
}

/* With core.autocrlf or eol=crlf, git stores the file with every line end changed. */
static struct contents without_carriage_returns(const struct contents *contents, struct arena *arena)
{
    struct contents plain = {arena_take(arena, contents->length + 1), 0, 0};
    for (const char *at = contents->data; at < contents->data + contents->length; at++) {
        if (*at == '\n')
            return (struct contents){0};
        at += at[0] == '\r' && at[1] == '\n';
        plain.data[plain.length++] = *at;
    }
    return plain.length < contents->length ? plain : (struct contents){0};
}

static bool repository_has(struct history *history, const char *common, struct query query,
                           const struct contents *contents, struct arena *arena)
{
    struct stat identity;
    const char *objects = join_path(arena, common, "objects");
    note_directory_around(history, objects, git_directory_length(history, objects));
    struct store *store = known_store(history, common, &identity);
    if (!store || !store->commits.first)
        return false;
    struct object_reader *reader = &history->reader;
    if (!reader->directory || strcmp(reader->directory, objects) != 0) {
        object_reader_stop(reader);
        *reader = (struct object_reader){.policy = history->policy,
                                         .directory = arena_copy(&history->arena, objects),
                                         .digits = store->commits.digits};
    }
    if (!contents)
        return commits_have(reader, &store->commits, &query);
    query.blob = object_id_of("blob", contents, reader->digits);
    if (commits_have(reader, &store->commits, &query))
        return true;
    struct contents plain = without_carriage_returns(contents, arena);
    if (plain.data)
        query.blob = object_id_of("blob", &plain, reader->digits);
    return plain.data && commits_have(reader, &store->commits, &query);
}

/* A clone that the run made holds nothing of its own, but may hold what the workspace's does. */
static bool search(struct history *history, const char *path, const struct contents *contents,
                   bool is_link, struct arena *arena)
{
    struct git_repository near;
    /* Where nothing guards repositories, the run could have moved a whole one into place. */
    if (!git_repository_around(&near, directory_of(arena, path), arena) ||
        !git_is_guarded(history->policy, path) || !git_is_guarded(history->policy, near.common))
        return false;
    /* Nearly every repository has the empty blob, which would make a long search of each miss. */
    struct query query = {.relative_path = path + strlen(near.tree) + (near.tree[1] != '\0'),
                          .is_link = is_link,
                          .tips_only = !contents || contents->length == 0};
    const char *own = history->own.common, *top = history->own.tree;
    /* A `.git` put beside a tracked file must not change which file that is. */
    if (own && top[1] && strcmp(top, near.tree) != 0 && path_within(path, top)) {
        struct query from_top = {.relative_path = path + strlen(top) + 1, .tips_only = true};
        if (repository_has(history, own, from_top, NULL, arena)) {
            query.relative_path = from_top.relative_path;
            near.common = own;
        }
    }
    return repository_has(history, near.common, query, contents, arena) ||
           (contents && own && strcmp(own, near.common) != 0 &&
            repository_has(history, own, query, contents, arena));
}

static const char *key_of(struct arena *arena, const char *path, const struct contents *contents,
                          bool is_link)
{
    char *key = arena_take(arena, SHA256_DIGITS + strlen(path) + 1);
    struct object_id id = {""};
    if (contents)
        id = object_id_of(is_link ? "link" : "blob", contents, SHA256_DIGITS);
    stpcpy(stpcpy(key, id.hex), path);
    return key;
}

static void keep(struct history *history, void **set, const char *key)
{
    if (!tfind(key, set, compare_strings) && history->answer_count++ < MOST_ANSWERS)
        (void)!tsearch(arena_copy(&history->arena, key), set, compare_strings);
}

bool history_holds(struct history *history, const char *path, const struct contents *contents,
                   bool is_link)
{
    if (contents && !contents->data)
        return false;
    struct arena arena = {0};
    const char *key = key_of(&arena, path, contents, is_link);
    pthread_mutex_lock(&history->lock);
    bool held = tfind(key, &history->held, compare_strings);
    if (!held && !tfind(key, &history->not_held, compare_strings)) {
        held = search(history, path, contents, is_link, &arena);
        keep(history, held ? &history->held : &history->not_held, key);
    }
    pthread_mutex_unlock(&history->lock);
    arena_free(&arena);
    return held;
}

bool history_tracks(struct history *history, const char *path)
{
    return history_holds(history, path, NULL, false);
}

void history_remember(struct history *history, const char *path, const struct contents *contents,
                      bool is_link)
{
    struct arena arena = {0};
    pthread_mutex_lock(&history->lock);
    keep(history, &history->held, key_of(&arena, path, contents, is_link));
    keep(history, &history->held, path);
    pthread_mutex_unlock(&history->lock);
    arena_free(&arena);
}

/* A search that is still under way ends with the process, and git with its input. */
void history_close(struct history *history)
{
    if (pthread_mutex_trylock(&history->lock) != 0)
        return;
    object_reader_stop(&history->reader);
    pthread_mutex_unlock(&history->lock);
}
