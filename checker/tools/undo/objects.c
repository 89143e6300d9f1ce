/* Asking a repository whether it still has the objects that a file names. */
#include <git2.h>
#include <unistd.h>

#include "base/proc_path.h"
#include "base/sys.h"
#include "base/text.h"
#include "journal/bytes.h"
#include "journal/read/compare.h"
#include "load/locations.h"
#include "tools/undo/merge.h"
#include "tools/undo/repository.h"

enum { ID_DIGITS = 40 };

/* A submodule has a store of its own. NULL if there is none. */
static git_odb *store_for(const struct repository *repository, const char *path,
                          struct arena *arena)
{
    git_odb *store = NULL;
    start_libgit2();
    while (strlen(path = directory_of(arena, path)) >= strlen(repository->path))
        if (access(join_path(arena, path, "objects/pack"), F_OK) == 0)
            return git_odb_open(&store, join_path(arena, path, "objects")) == 0 ? store : NULL;
    return NULL;
}

static bool is_missing(git_odb *store, const git_oid *id)
{
    return !git_oid_is_zero(id) && !git_odb_exists(store, id);
}

static bool index_names_missing(git_odb *store, int fd)
{
    git_index *index = NULL;
    bool missing = false;
    size_t count =
        git_index_open(&index, own_descriptor_path(fd).text) == 0 ? git_index_entrycount(index) : 0;
    for (size_t i = 0; i < count && !missing; i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        missing = entry->mode != GIT_FILEMODE_COMMIT &&
                  !(entry->flags_extended & GIT_INDEX_ENTRY_INTENT_TO_ADD) &&
                  is_missing(store, &entry->id);
    }
    git_index_free(index);
    return missing;
}

/* A line of a ref, of packed-refs or of a reflog begins with one or two ids. */
static bool text_names_missing(git_odb *store, const char *text)
{
    git_oid id;
    for (const char *at = text; at; at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL)
        for (; strspn(at, "0123456789abcdef") == ID_DIGITS;
             at += ID_DIGITS + (at[ID_DIGITS] == ' '))
            if (git_oid_fromstrn(&id, at, ID_DIGITS) == 0 && is_missing(store, &id))
                return true;
    return false;
}

/* A partial clone lacks objects by design. */
static bool is_partial_clone(const struct repository *repository, struct arena *arena)
{
    struct contents config =
        contents_of(arena, join_path(arena, repository->path, "config"), GIT_FILE_LIMIT);
    return config.data && strstr(config.data, "promisor");
}

bool names_missing_object(struct plan *plan, const struct repository *repository,
                          const struct item *item)
{
    struct arena scratch = {0};
    bool is_index = is_git_index(item->path), missing = false;
    bool names_objects = is_index || ends_with(item->path, "/HEAD") ||
                         strstr(item->path + strlen(repository->path), "refs");
    git_odb *store = names_objects && S_ISREG(item->content.state->mode) &&
                             !is_partial_clone(repository, &scratch)
                         ? store_for(repository, item->path, &scratch)
                         : NULL;
    SCOPED int index = store && is_index ? open_version(plan->changeset, &item->content) : -1;
    if (index >= 0)
        missing = index_names_missing(store, index);
    else if (store && !is_index)
        missing = text_names_missing(
            store, item->text.data ? item->text.data
                                   : text_of(plan->changeset, &item->content, &scratch).data);
    git_odb_free(store);
    arena_free(&scratch);
    return missing;
}
