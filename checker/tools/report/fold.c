#include "tools/report/fold.h"

static const char *path_at(const struct table *rows, size_t position)
{
    return row_target(rows->values[position]);
}

/* Tools fill these directories with files that nobody reads one by one. */
static bool is_bookkeeping(const struct row *row, size_t prefix)
{
    static const char *const names[] = {"/.git/", "/node_modules/", "/__pycache__/"};
    const char *path = row_target(row), *tmpdir = row->run->tmpdir;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (memmem(path, prefix, names[i], strlen(names[i])))
            return true;
    return tmpdir[0] && prefix > strlen(tmpdir) && path_within(path, tmpdir);
}

/* The rows are sorted, so the first and the last share the least. */
static struct group make_group(const struct table *rows, size_t first, size_t count)
{
    const char *low = path_at(rows, first), *high = path_at(rows, first + count - 1);
    size_t prefix = 0;
    for (size_t i = 0; low[i] && low[i] == high[i]; i++)
        prefix = low[i] == '/' ? i + 1 : prefix;
    bool kept_folded = count < rows->count && is_bookkeeping(rows->values[first], prefix);
    return (struct group){first, count, prefix, .settled = count == 1 || kept_folded};
}

/* The group's files and subdirectories. Returns their number, or 0 if that is more than `room`. */
static size_t split(const struct table *rows, const struct group *group, struct group *pieces,
                    size_t room)
{
    size_t count = 0, end = group->first + group->count;
    for (size_t first = group->first, next; first < end; first = next) {
        if (count == room)
            return 0;
        const char *name = path_at(rows, first) + group->prefix, *slash = strchr(name, '/');
        for (next = first + 1; slash && next < end; next++)
            if (strncmp(path_at(rows, next) + group->prefix, name, (size_t)(slash - name) + 1) != 0)
                break;
        pieces[count++] = make_group(rows, first, next - first);
    }
    return count;
}

static struct group *smallest_unsettled(struct group *groups, size_t count)
{
    struct group *smallest = NULL;
    for (struct group *group = groups; group < groups + count; group++)
        if (!group->settled && (!smallest || group->count < smallest->count))
            smallest = group;
    return smallest;
}

/* Small directories open first: three edited sources say more than a corner of node_modules. */
size_t fold_paths(const struct table *rows, size_t limit, struct group groups[MOST_GROUPS])
{
    size_t count = 0;
    if (rows->count)
        groups[count++] = make_group(rows, 0, rows->count);
    for (struct group *group; (group = smallest_unsettled(groups, count));) {
        struct group pieces[MOST_GROUPS];
        size_t piece_count = split(rows, group, pieces, limit - count + 1);
        group->settled = true;
        if (piece_count > 1) {
            size_t after = (size_t)(groups + count - group - 1);
            memmove(group + piece_count, group + 1, after * sizeof *group);
            memcpy(group, pieces, piece_count * sizeof *group);
            count += piece_count - 1;
        }
    }
    return count;
}

void text_add_group(struct text *text, const struct table *rows, const struct group *group)
{
    const char *path = path_at(rows, group->first);
    text_add_bytes(text, path, group->count == 1 ? strlen(path) : group->prefix);
}
