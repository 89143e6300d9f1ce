#include "settings/originals.h"

#include <errno.h>
#include <fcntl.h>

#include "base/entries.h"
#include "base/sys.h"
#include "load/locations.h"
#include "load/project.h"
#include "path/glob.h"
#include "policy/decide.h"
#include "reach/reach.h"
#include "settings/pointer.h"
#include "util/format.h"
#include "util/say.h"

/* By a line other than its own, which only keeps the ordinary copy away. */
static bool is_kept_out(const struct policy *policy, const char *path, const char *real)
{
    for (const struct home_entry *each = policy->home_plan->entries; each; each = each->next)
        if (each->use == HOME_LEFT_OUT && !each->settings && path_within(path, each->original) &&
            glob_follow(each->wildcards, path + strlen(each->original)).covered)
            return true;
    struct verdict verdict = decide_path(policy, ACTION_READ, real);
    return verdict.rule && verdict.kind != VERDICT_ALLOW;
}

/* Such a link could lead to any file of the person's. One in the project is the run's anyway. */
static bool is_behind_planted_link(const struct policy *policy, const char *path, const char *real,
                                   struct arena *arena)
{
    struct reach reach = reach_of(policy, arena);
    return reach_symlink(&reach, path, real) && !path_within(real, policy->workspace);
}

/* NULL, or why it cannot be used. */
static const char *read_original(struct original *original, const struct policy *policy,
                                 const char *real, struct arena *arena)
{
    const char *path = original->entry->original, *why = NULL;
    if (path_exists(real) && is_behind_planted_link(policy, path, real, arena))
        return "a guarded command could have planted a link on the way to it";
    int error = document_read(AT_FDCWD, real, &original->text, arena);
    if (error && error != -ENOENT && error != -ENOTDIR)
        return error == -EINVAL ? "it is not a regular file" : strerror(-error);
    original->tree = document_parse(path, error ? "" : original->text, &why);
    return why;
}

/* The work trees of a project share its home, so what they are given must not differ. */
static bool is_of_project(const char *directory, const char *owner, struct arena *arena)
{
    const char *top = repository_top(owner, arena);
    if (top && strcmp(directory, top) == 0)
        return true;
    return directory[0] == '/' &&
           (path_within(directory, owner) || path_within(in_main_tree(directory, arena), owner)) &&
           strcmp(project_home_owner(directory, arena), owner) == 0;
}

static void keep_own_project(json_object *tree, const char *pointer, const struct policy *policy)
{
    json_object *projects = pointer_find(tree, pointer);
    if (!is_object(projects))
        return;
    struct arena arena = {0};
    const char *owner = project_home_owner(policy->workspace, &arena);
    for (struct lh_entry *each = json_object_get_object(projects)->head, *next; each; each = next) {
        struct arena scratch = {0};
        next = each->next;
        if (!is_of_project(member_name(each), owner, &scratch))
            json_object_object_del(projects, member_name(each));
        arena_free(&scratch);
    }
    arena_free(&arena);
}

/* Names that start with the original's directory come to start with the copy's. */
static void move_names(const struct original *original, const char *pointer, struct arena *arena)
{
    json_object *old = pointer_find(original->tree, pointer);
    if (!is_object(old))
        return;
    const char *from = directory_of(arena, original->entry->original);
    const char *to = directory_of(arena, original->entry->inside);
    json_object *moved = json_object_new_object();
    FOR_MEMBERS (each, old) {
        const char *name = member_name(each);
        if (path_within(name, from))
            name = arena_format(arena, "%s%s", to, name + strlen(from));
        json_object_object_add(moved, name, json_object_get(member_value(each)));
    }
    pointer_set(original->tree, pointer, moved);
}

static void filter(const struct original *original, const struct policy *policy,
                   struct arena *arena)
{
    const struct settings_line *lines = original->entry->settings;
    FOR_SETTINGS_LINES (line, lines, SETTINGS_OMIT)
        pointer_remove(original->tree, line->value);
    FOR_SETTINGS_LINES (line, lines, SETTINGS_BY_PROJECT)
        keep_own_project(original->tree, line->value, policy);
    FOR_SETTINGS_LINES (line, lines, SETTINGS_BY_FILE)
        move_names(original, line->value, arena);
}

static bool is_generated(const struct home_entry *entry)
{
    FOR_SETTINGS_LINES (line, entry->settings, SETTINGS_TEXT)
        return true;
    return false;
}

static struct original *read_entry(const struct policy *policy, const struct home_entry *entry,
                                   bool quiet, struct arena *arena)
{
    const char *real = real_path(arena, entry->original);
    struct original *original = arena_take(arena, sizeof *original);
    original->entry = entry;
    if (!real)
        return NULL;
    original->is_kept_out = is_kept_out(policy, entry->original, real);
    if (original->is_kept_out || is_generated(entry))
        return original;
    const char *why = read_original(original, policy, real, arena);
    if (why && !quiet)
        say("cannot take the settings in %s: %s; the command keeps its copy, or starts without "
            "them",
            entry->original, why);
    if (why)
        *original = (struct original){
            .entry = entry, .tree = json_object_new_object(), .is_unusable = true};
    filter(original, policy, arena);
    return original;
}

struct reading {
    const struct policy *policy;
    bool quiet;
    struct arena *arena;
    const struct home_entry *entry;
    struct original *all;
};

static void add_original(struct reading *reading, const struct home_entry *entry)
{
    struct original *original = read_entry(reading->policy, entry, reading->quiet, reading->arena);
    if (!original)
        return;
    original->next = reading->all;
    reading->all = original;
}

static bool add_if_matching(void *context, int directory, const char *name)
{
    struct reading *reading = context;
    struct arena *arena = reading->arena;
    (void)directory;
    if (!glob_follow(reading->entry->wildcards, arena_format(arena, "/%s", name)).covered)
        return true;
    struct home_entry *match = arena_take(arena, sizeof *match);
    *match = *reading->entry;
    match->original = join_path(arena, match->original, name);
    match->inside = join_path(arena, match->inside, name);
    match->wildcards = "";
    add_original(reading, match);
    return true;
}

struct original *originals_read(const struct policy *policy, bool quiet, struct arena *arena)
{
    struct reading reading = {.policy = policy, .quiet = quiet, .arena = arena};
    const struct home_plan *plan = policy->home_plan;
    for (const struct home_entry *entry = plan ? plan->entries : NULL; entry; entry = entry->next) {
        if (!entry->settings || entry->use != HOME_COPY)
            continue;
        reading.entry = entry;
        if (entry->wildcards[0])
            visit_entries(sys_open(AT_FDCWD, entry->original, O_RDONLY | O_DIRECTORY, 0),
                          add_if_matching, &reading);
        else
            add_original(&reading, entry);
    }
    return reading.all;
}

void originals_free(struct original *originals)
{
    for (; originals; originals = originals->next) {
        json_object_put(originals->tree);
        originals->tree = NULL;
    }
}

static bool is_beyond_runs(const char *path, const struct policy *policy, struct arena *arena)
{
    struct reach reach = reach_of(policy, arena);
    reach.minds_other_projects = true;
    return !reach_path(&reach, path);
}

const char *original_key_file(const struct original *original, const char *path,
                              const struct policy *policy, struct arena *arena)
{
    path = starts_with(path, "~/")
               ? join_path(arena, policy->real_home, path + strlen("~/"))
               : join_path(arena, directory_of(arena, original->entry->original), path);
    const char *real = real_path(arena, path), *text = NULL;
    if (!real || !is_beyond_runs(path, policy, arena) ||
        document_read(AT_FDCWD, real, &text, arena) < 0)
        return NULL;
    char *rest, *word = strtok_r(arena_copy(arena, text), " \t\r\n", &rest);
    return word && !strtok_r(NULL, " \t\r\n", &rest) ? word : NULL;
}

bool original_is_trusted(const struct original *original, const struct policy *policy,
                         struct arena *arena)
{
    return is_beyond_runs(original->entry->original, policy, arena);
}
