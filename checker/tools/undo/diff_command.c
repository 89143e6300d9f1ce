#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "journal/excludes.h"
#include "journal/ignore.h"
#include "journal/read/changes.h"
#include "journal/read/compare.h"
#include "load/locations.h"
#include "tools/undo/open.h"
#include "tools/undo/patch.h"
#include "tools/undo/steps.h"
#include "util/output.h"

struct diff_flags {
    struct run_choice choice;
    const char *step;
    bool stat;
};

/* An ignored path, and the directory whose line counts it. */
struct summed_path {
    const char *directory;
    const struct changed_path *path;
};

struct listing {
    struct changeset *changeset;
    struct changes changes;
    const struct changed_path **shown;
    struct summed_path *summed;
    size_t shown_count, summed_count;
};

/* The topmost ignored directory that it is, or lies in; or NULL. */
static const char *ignored_tree_of(struct ignores *ignores, const struct changeset *changeset,
                                   const struct changed_path *path)
{
    const char *root = changeset_root_of(changeset, path->path)->path;
    char *above = strdupa(path->path);
    for (char *slash = above + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        const struct changed_path *known = changeset_find(changeset, above);
        if (known ? known->flags & FLAG_IGNORED : is_ignored(ignores, root, above, true))
            return known ? known->path : arena_copy(changeset->arena, above);
    }
    return S_ISDIR(path->first->before.state->mode | path->last->after.state->mode) ? path->path
                                                                                    : NULL;
}

static bool is_named(const char *path, const char *tree, const char *const *chosen)
{
    for (; *chosen; chosen++)
        if (path_within(path, *chosen) && path_within(*chosen, tree ? tree : path))
            return true;
    return false;
}

static int by_directory(const void *a, const void *b)
{
    return strcmp(((const struct summed_path *)a)->directory,
                  ((const struct summed_path *)b)->directory);
}

static struct listing list_changes(struct changeset *changeset, const char *const *chosen)
{
    struct listing listing = {.changeset = changeset, .changes = changes_of(changeset, chosen)};
    struct ignores ignores = {.users_excludes = users_excludes(changeset->arena)};
    size_t files = listing.changes.count - listing.changes.of_rank[RANK_REPOSITORY];
    listing.shown = arena_take(changeset->arena, files * sizeof(const struct changed_path *));
    listing.summed = arena_take(changeset->arena, files * sizeof *listing.summed);
    for (size_t i = 0; i < files; i++) {
        const struct changed_path *path = listing.changes.paths[i];
        const char *tree =
            path->flags & FLAG_IGNORED ? ignored_tree_of(&ignores, changeset, path) : NULL;
        if (!(path->flags & FLAG_IGNORED) || is_named(path->path, tree, chosen))
            listing.shown[listing.shown_count++] = path;
        else
            listing.summed[listing.summed_count++] = (struct summed_path){
                tree ? tree : directory_of(changeset->arena, path->path), path};
    }
    qsort(listing.summed, listing.summed_count, sizeof *listing.summed, by_directory);
    ignores_forget(&ignores);
    return listing;
}

static void print_sums(FILE *stream, const char *margin, const struct listing *listing)
{
    const struct summed_path *end = listing->summed + listing->summed_count;
    for (const struct summed_path *first = listing->summed, *next = first; first < end;
         first = next) {
        struct changes counts = {0};
        for (; next < end && by_directory(first, next) == 0; next++)
            counts.of_effect[next->path->effect]++;
        bool is_alone = next == first + 1;
        fputs(margin, stream);
        print_git_name(
            stream, "",
            path_to_show(listing->changeset, is_alone ? first->path->path : first->directory));
        fprintf(stream, "%s: %s, ignored by git\n", is_alone ? "" : "/",
                is_alone ? effect_words[first->path->effect]
                         : changes_in_words(&counts, listing->changeset->arena));
    }
    if (listing->changes.of_rank[RANK_REPOSITORY])
        fprintf(stream, "%s.git: %zu changed\n", margin, listing->changes.of_rank[RANK_REPOSITORY]);
}

static bool has_changed_since(struct changeset *changeset, const struct changed_path *path)
{
    struct version now;
    return version_now(changeset, path->path, &now) == 0 &&
           !same_version(changeset, &now, &path->last->after);
}

/* "a/b" may sort after "a.c", but never after the end of all that starts with "a". */
static bool holds_a_change(const struct changeset *changeset, const struct changed_path *directory)
{
    for (const struct changed_path *path = directory + 1;
         path < changeset->paths + changeset->count && starts_with(path->path, directory->path);
         path++)
        if (path->effect != EFFECT_NONE && path_within(path->path, directory->path))
            return true;
    return false;
}

static void print_note(FILE *stream, const struct changeset *changeset, const char *path,
                       const char *first, const char *second)
{
    fputs("# ", stream);
    print_git_name(stream, "", path_to_show(changeset, path));
    fprintf(stream, ": %s, ", first);
    print_visible(stream, second);
    fputc('\n', stream);
}

static void print_notes(FILE *stream, struct changeset *changeset, const struct changed_path *path,
                        const char *left_out)
{
    const char *effect = effect_words[path->effect];
    bool implied = S_ISDIR(path->first->before.state->mode | path->last->after.state->mode) &&
                   holds_a_change(changeset, path) && path->effect != EFFECT_ATTRIBUTES;
    if (left_out && !implied)
        print_note(stream, changeset, path->path, effect, left_out);
    if (path->flags & FLAG_SHARED)
        print_note(stream, changeset, path->path, effect,
                   "while something else was writing it too");
    else if (!implied && has_changed_since(changeset, path))
        print_note(stream, changeset, path->path, effect, "and changed again since");
}

/* `git apply` passes over whatever comes before the first patch. */
static void print_patches(struct patch_output output, const struct listing *listing)
{
    struct changeset *changeset = listing->changeset;
    FILE *stream = output.stream;
    char *patches = NULL;
    size_t size = 0;
    output.stream = open_memstream(&patches, &size);
    for (size_t i = 0; i < listing->shown_count; i++)
        print_notes(stream, changeset, listing->shown[i],
                    write_patch(&output, changeset, listing->shown[i]).left_out);
    for (const struct loss *loss = changeset->losses;
         loss < changeset->losses + changeset->loss_count; loss++)
        if (!loss->object)
            print_note(stream, changeset, loss->path, "not saved", loss->reason);
    print_sums(stream, "# ", listing);
    if (output.stream && fclose(output.stream) == 0)
        fwrite(patches, 1, size, stream);
    free(patches);
}

static void print_stat(FILE *stream, const struct listing *listing)
{
    struct changeset *changeset = listing->changeset;
    size_t added = 0, removed = 0;
    for (size_t i = 0; i < listing->shown_count; i++) {
        const struct changed_path *path = listing->shown[i];
        struct patch patch = write_patch(&(struct patch_output){0}, changeset, path);
        fprintf(stream, " %-10s ", effect_words[path->effect]);
        print_git_name(stream, "", path_to_show(changeset, path->path));
        if (patch.left_out)
            fprintf(stream, " | %s\n", patch.left_out);
        else
            fprintf(stream, " | +%zu -%zu\n", patch.added, patch.removed);
        added += patch.added;
        removed += patch.removed;
    }
    print_sums(stream, " ", listing);
    fprintf(stream, " %s; +%zu -%zu lines\n", changes_in_words(&listing->changes, changeset->arena),
            added, removed);
}

static void print_as_json(const struct opened_run *opened)
{
    struct changes changes = changes_of(&opened->changeset, opened->chosen);
    struct json json = json_document_on(stdout);
    json_string(&json, "run", opened->changeset.run);
    json_count(&json, "since", opened->changeset.since);
    json_changes(&json, &changes, SIZE_MAX);
    json_end_document(&json);
}

static void page(const char *text, size_t size)
{
    const char *command = variable("PAGER");
    FILE *pager = NULL;
    if (isatty(STDOUT_FILENO)) {
        signal(SIGPIPE, SIG_IGN);
        setenv("LESS", "FRX", 0);
        /* NOLINTNEXTLINE(cert-env33-c): PAGER is shell text by convention */
        pager = popen(command ? command : "less 2>/dev/null || cat", "we");
    }
    fwrite(text, 1, size, pager ? pager : stdout);
    if (pager)
        pclose(pager);
}

/* It is all written to memory first, so that a live run does not wait for the reader. */
static int print_as_text(struct opened_run *opened, bool stat)
{
    char *text = NULL;
    size_t size = 0;
    struct listing listing = list_changes(&opened->changeset, opened->chosen);
    struct patch_output output = {open_memstream(&text, &size), isatty(STDOUT_FILENO),
                                  use_colour(stdout)};
    if (output.stream && stat)
        print_stat(output.stream, &listing);
    else if (output.stream)
        print_patches(output, &listing);
    bool whole = output.stream && fclose(output.stream) == 0;
    release_run(opened);
    if (whole)
        page(text, size);
    else
        say("the patch does not fit in memory; name some paths");
    free(text);
    return whole ? 0 : STATUS_OWN_FAILURE;
}

static int diff_main(struct invocation *invocation)
{
    struct diff_flags *flags = invocation->options;
    struct opened_run opened;
    if (flags->step && flags->choice.since)
        return usage_error(invocation->command, "give --step or --since, not both");
    flags->choice.since = flags->step ? flags->step : flags->choice.since;
    int status = open_run(&opened, &flags->choice, invocation);
    if (status || !opened.changeset.run)
        return status;
    if (flags->step)
        keep_only_first_step(&opened.changeset);
    changeset_drop_undone(&opened.changeset);
    if (!flags->step)
        pass_over_reverted(&opened.changeset);
    if (!invocation->config.json)
        return print_as_text(&opened, flags->stat);
    release_run(&opened);
    print_as_json(&opened);
    return 0;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "[PATH...]",
    .details =
        "Prints what the project's last `run` changed, or only PATH, as a patch that `git apply`\n"
        "accepts. Binary and hidden files, .git, and what git ignores are summed up above it; name "
        "an\n"
        "ignored path to see it.\n\n"
        "Examples:\n"
        "  agentguard diff --since last\n"
        "  agentguard diff --run 5be1c09a --stat\n",
    .shared_flags = JSON_FLAG,
    .flags = {{"run", "ID", "the run with this text in its id",
               IN_OPTIONS(struct diff_flags, choice.run)},
              {"since", "STEP", "only that step and later ones: a number, a name or last",
               IN_OPTIONS(struct diff_flags, choice.since)},
              {"step", "STEP", "only that step", IN_OPTIONS(struct diff_flags, step)},
              {"stat", NULL, "list the paths, and count their lines",
               IN_OPTIONS(struct diff_flags, stat)}},
    .options_size = sizeof(struct diff_flags),
    .main = diff_main,
};
