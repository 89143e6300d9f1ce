/* A database and the files beside it that hold its latest writes. */
#include "base/sys.h"
#include "journal/read/changes.h"
#include "tools/undo/plan.h"
#include "util/format.h"

enum { SMALLEST_PAGE = 512 };

/* SQLite's, and DuckDB's. The last holds nothing that cannot be made again. */
static const char *const suffixes[] = {"", "-wal", "-journal", ".wal", "-shm"};

static bool has_pages(const struct file_state *state)
{
    return S_ISREG(state->mode) && state->size && state->size % SMALLEST_PAGE == 0;
}

/* The length of the database's own path, or 0 if this cannot be a part of one. */
static size_t database_length(const struct item *item)
{
    for (size_t i = 1; i < COUNT(suffixes); i++)
        if (ends_with(item->path, suffixes[i]))
            return strlen(item->path) - strlen(suffixes[i]);
    return has_pages(item->now.state) || has_pages(item->content.state) ? strlen(item->path) : 0;
}

static bool stands_in_the_way(const struct plan *plan, const char *path, const struct item *part)
{
    struct file_state now;
    if (is_open_for_writing(path))
        return true;
    if (part && part->changed)
        return (part->conflict || part->leftover) && !ends_with(path, "-shm");
    return !ends_with(path, "-shm") && state_of_path(path, &now) == 0 && S_ISREG(now.mode) &&
           now.size && now.modified >= start_of_selection(plan);
}

static void check_database(struct plan *plan, const struct item *item, size_t length)
{
    struct item *parts[COUNT(suffixes)];
    const char *obstacle = NULL;
    for (size_t i = 0; i < COUNT(suffixes); i++) {
        const char *path =
            arena_format(plan->changeset->arena, "%.*s%s", (int)length, item->path, suffixes[i]);
        parts[i] = find_item(plan, path);
        if (!obstacle && stands_in_the_way(plan, path, parts[i]))
            obstacle = path_to_show(plan->changeset, path);
    }
    for (size_t i = 0; i < COUNT(suffixes); i++) {
        if (item->is_chosen)
            choose_item(plan, parts[i]);
        if (obstacle)
            leave_alone(plan, parts[i],
                        arena_format(plan->changeset->arena,
                                     "it belongs with %s, which is in use or has changed",
                                     obstacle));
    }
}

void keep_databases_whole(struct plan *plan)
{
    for (struct item *item = plan->items; item < plan->items + plan->count; item++) {
        size_t length = item_acts(item) ? database_length(item) : 0;
        if (length)
            check_database(plan, item, length);
    }
}
