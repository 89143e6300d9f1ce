#include "feed/rows.h"

#include "audit/tally.h"

enum { MOST_TARGETS = 1024, MOST_OF_CAUSE = 256, MOST_IN_DIRECTORY = 32 };

struct rows *rows_new(struct arena *arena)
{
    struct rows *rows = arena_take(arena, sizeof *rows);
    pthread_mutex_init(&rows->lock, NULL);
    return rows;
}

static struct row *add_row(struct rows *rows, struct row_keys keys, const struct record *record,
                           bool others)
{
    struct row *row = &rows->list[rows->count];
    rows->keys[rows->count] = keys;
    row->request = request_copy(record->request, &rows->arena);
    row->program = arena_copy(&rows->arena, record->program);
    row->others = others;
    rows->count++;
    return row;
}

/* With no room even for its cause's row of others, a request is counted in the last one. */
static struct row *row_for(struct rows *rows, struct row_keys keys, const struct record *record)
{
    size_t count = rows->count, of_cause = 0, in_directory = 0;
    struct row *others = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct row_keys *known = &rows->keys[i];
        if (known->cause != keys.cause)
            continue;
        if (known->target == keys.target)
            return &rows->list[i];
        others = known->target ? others : &rows->list[i];
        of_cause++;
        in_directory += keys.directory && known->directory == keys.directory;
    }
    if (count < MOST_TARGETS && of_cause < MOST_OF_CAUSE && in_directory < MOST_IN_DIRECTORY)
        return add_row(rows, keys, record, false);
    if (!others && count < MOST_ROWS)
        return add_row(rows, (struct row_keys){.cause = keys.cause}, record, true);
    return others ? others : &rows->list[MOST_ROWS - 1];
}

void rows_count(struct rows *rows, struct row_keys keys, const struct record *record)
{
    pthread_mutex_lock(&rows->lock);
    row_for(rows, keys, record)->count++;
    pthread_mutex_unlock(&rows->lock);
}
