/* A file that the run moved or linked is not the run's to destroy. */
#include "journal/read/changes.h"
#include "journal/read/compare.h"
#include "tools/undo/plan.h"
#include "util/format.h"

static bool loses_its_file(const struct item *item)
{
    return item->changed && item->now.state->mode && !S_ISDIR(item->now.state->mode) &&
           item->deed != DEED_NONE && item->deed != DEED_ATTRIBUTES;
}

static bool brings_another_file(const struct change *change)
{
    const struct file_state *after = change->after.state;
    return after->mode && !S_ISDIR(after->mode) && !same_inode(after, change->before.state);
}

static bool gave_up(const struct item *item, const struct file_state *file)
{
    if (!item->changed || item->deed == DEED_NONE || same_inode(item->now.state, file))
        return false;
    for (const struct change *change = item->changed->first; change <= item->changed->last;
         change++)
        if ((change == item->changed->first || !change->follows) &&
            same_inode(change->before.state, file))
            return true;
    return false;
}

struct item *moved_from(const struct plan *plan, const struct item *item)
{
    if (!loses_its_file(item))
        return NULL;
    for (const struct change *change = item->changed->first; change <= item->changed->last;
         change++) {
        struct versions same = brings_another_file(change)
                                   ? versions_of_inode(plan->changeset, change->after.state)
                                   : (struct versions){0};
        for (size_t i = 0; i < same.count; i++) {
            struct item *other = find_item(plan, same.list[i]->path);
            if (other && other != item && gave_up(other, change->after.state))
                return other;
        }
    }
    return NULL;
}

/* Whether some path had the file before the run had given it that path. */
static bool began_inside(const struct changeset *changeset, const struct file_state *file)
{
    struct versions same = versions_of_inode(changeset, file);
    for (size_t i = 0; i < same.count; i++) {
        size_t first = 0;
        while (strcmp(same.list[first]->path, same.list[i]->path) != 0)
            first++;
        if (same.list[first]->was_found)
            return true;
    }
    return false;
}

/* A file older than the run, that no journaled path ever had. This may be its only copy. */
static bool came_from_outside(const struct plan *plan, const struct item *item)
{
    const struct changeset *changeset = plan->changeset;
    for (const struct change *change = item->changed->first; change <= item->changed->last;
         change++) {
        const struct file_state *after = change->after.state;
        if (!brings_another_file(change) || !after->born || after->born >= changeset->began ||
            after->links > 1)
            continue;
        if (!began_inside(changeset, after))
            return true;
    }
    return false;
}

/* Whether a path that had the file at the start has it back, or is to get it. */
static bool returns_elsewhere(const struct plan *plan, const struct file_state *file)
{
    struct versions same = versions_of_inode(plan->changeset, file);
    for (size_t i = 0; i < same.count; i++) {
        const struct item *other = find_item(plan, same.list[i]->path);
        if (other && other->changed && !other->conflict &&
            same_inode(other->changed->first->before.state, file))
            return true;
    }
    return false;
}

static const char *why_it_may_be_the_only_copy(const struct plan *plan, const struct item *item)
{
    const struct file_state *now = item->now.state;
    if (!plan->changeset->undoes && came_from_outside(plan, item))
        return "it was moved here from a place that is not journaled";
    bool is_old = now->born && now->born < start_of_selection(plan);
    if (now->links > 1 || same_inode(now, item->content.state) ||
        !(is_old || began_inside(plan->changeset, now)))
        return NULL;
    for (const struct change *change = item->changed->first; change <= item->changed->last;
         change++)
        if (brings_another_file(change) && same_inode(change->after.state, now) &&
            change->after.state->links > 1 && !plan->changeset->undoes && !moved_from(plan, item) &&
            !returns_elsewhere(plan, now))
            return "it is a link to a file whose other names have gone";
    return NULL;
}

void spare_arrivals(struct plan *plan)
{
    for (struct item *item = plan->items; item < plan->items + plan->count; item++) {
        const char *reason = item_acts(item) && loses_its_file(item)
                                 ? why_it_may_be_the_only_copy(plan, item)
                                 : NULL;
        if (!reason)
            continue;
        item->is_forced = plan->force;
        item->needs_force = !plan->force;
        if (!plan->force)
            leave_alone(plan, item, reason);
    }
}

static void keep_new_name(struct plan *plan, struct item *item, const struct item *origin)
{
    item->needs_force = origin->needs_force;
    leave_alone(plan, item,
                arena_format(plan->changeset->arena, "it cannot go back to %s",
                             path_to_show(plan->changeset, origin->path)));
}

/* Where an earlier undo has put a copy in the file's place. */
static void keep_copies(struct plan *plan, const struct item *origin)
{
    for (const struct change *change = origin->changed->first; change <= origin->changed->last;
         change++) {
        const struct file_state *old = change->before.state;
        bool was_moved = S_ISREG(old->mode) && old->size && !change->follows &&
                         !same_inode(old, change->after.state);
        struct versions same = versions_with_hash(
            plan->changeset, was_moved ? recorded_hash(plan->changeset, &change->before) : 0);
        for (size_t i = 0; i < same.count && i < MOST_CANDIDATES; i++) {
            struct item *copy = find_item(plan, same.list[i]->path);
            if (!same.list[i]->was_found && same.list[i]->position > change->after.position &&
                item_acts(copy) && loses_its_file(copy))
                keep_new_name(plan, copy, origin);
        }
    }
}

void keep_moves_whole(struct plan *plan)
{
    for (struct item *item = plan->items; item < plan->items + plan->count; item++) {
        struct item *origin = moved_from(plan, item);
        if (origin && item_acts(item) && item->is_chosen)
            choose_item(plan, origin);
        if (origin && origin->conflict)
            keep_new_name(plan, item, origin);
        if (item->conflict && item->changed && !item->now.state->mode)
            keep_copies(plan, item);
    }
}
