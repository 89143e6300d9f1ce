#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "journal/changes.h"
#include "load/locations.h"
#include "tools/undo/patch.h"
#include "tools/undo/runs.h"
#include "util/output.h"

struct diff_flags {
    const char *run;
    bool stat;
};

static bool has_changed_since(const struct changed_path *path)
{
    struct file_state now;
    return state_of_path(path->path, &now) == 0 && !same_state(&now, path->after);
}

/* "a/b" may sort after "a.c", but never after the end of all that starts with "a". */
static bool holds_a_change(const struct changeset *changeset, const struct changed_path *directory)
{
    for (const struct changed_path *path = directory + 1;
         path < changeset->paths + changeset->count && starts_with(path->path, directory->path);
         path++)
        if (effect_is_shown(path->effect) && path_within(path->path, directory->path))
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

/* `git apply` passes over whatever comes before the first patch. */
static void print_notes(FILE *stream, struct changeset *changeset, const struct changes *changes)
{
    size_t files = changes->count - changes->of_rank[RANK_REPOSITORY];
    for (size_t i = 0; i < files; i++) {
        const struct changed_path *path = changes->paths[i];
        const char *reason = why_no_patch(changeset, path);
        bool implied = S_ISDIR(path->before->mode | path->after->mode) &&
                       holds_a_change(changeset, path) && path->effect != EFFECT_ATTRIBUTES;
        if (has_changed_since(path))
            print_note(stream, changeset, path->path, effect_words[path->effect],
                       "and changed again since the run; shown as it is now");
        else if (reason && !implied)
            print_note(stream, changeset, path->path, effect_words[path->effect], reason);
    }
    for (const struct loss *loss = changeset->losses; loss; loss = loss->next)
        print_note(stream, changeset, loss->path, "not saved", loss->reason);
}

static bool print_patches(const struct patch_output *output, struct changeset *changeset,
                          const struct changes *changes)
{
    bool whole = true;
    print_notes(output->stream, changeset, changes);
    if (changes->of_rank[RANK_REPOSITORY])
        fprintf(output->stream, "# .git: %zu changed\n", changes->of_rank[RANK_REPOSITORY]);
    for (size_t i = 0;
         i < changes->count - changes->of_rank[RANK_REPOSITORY] && !ferror(output->stream); i++)
        whole &= !write_patch(output, changeset, changes->paths[i]).failed;
    return whole;
}

static void print_stat(FILE *stream, struct changeset *changeset, const struct changes *changes)
{
    size_t files = changes->count - changes->of_rank[RANK_REPOSITORY], added = 0, removed = 0;
    for (size_t i = 0; i < files; i++) {
        const struct changed_path *path = changes->paths[i];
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
    if (changes->of_rank[RANK_REPOSITORY])
        fprintf(stream, " .git: %zu changed\n", changes->of_rank[RANK_REPOSITORY]);
    fprintf(stream, " %s; +%zu -%zu lines\n", changes_in_words(changes, changeset->arena), added,
            removed);
}

static void print_as_json(const struct changeset *changeset, const struct changes *changes)
{
    struct json json = json_document_on(stdout);
    json_string(&json, "run", changeset->run);
    json_changes(&json, changes, SIZE_MAX);
    json_end_document(&json);
}

static FILE *start_pager(void)
{
    const char *pager = variable("PAGER");
    signal(SIGPIPE, SIG_IGN);
    setenv("LESS", "FRX", 0);
    /* NOLINTNEXTLINE(cert-env33-c): PAGER is shell text by convention */
    return popen(pager ? pager : "less 2>/dev/null || cat", "we");
}

static int diff_main(struct invocation *invocation)
{
    const struct diff_flags *flags = invocation->options;
    struct changeset changeset;
    int status = open_changeset(&changeset, flags->run, false, &invocation->arena);
    if (status || !changeset.run)
        return status;
    const char **chosen = chosen_paths(&changeset, invocation);
    if (!chosen)
        return STATUS_OWN_FAILURE;
    struct changes changes = changes_of(&changeset, chosen);
    if (invocation->config.json) {
        print_as_json(&changeset, &changes);
        return 0;
    }
    FILE *pager = isatty(STDOUT_FILENO) ? start_pager() : NULL;
    struct patch_output output = {pager ? pager : stdout, isatty(STDOUT_FILENO),
                                  use_colour(stdout)};
    if (flags->stat)
        print_stat(output.stream, &changeset, &changes);
    bool whole = flags->stat || print_patches(&output, &changeset, &changes);
    if (pager)
        pclose(pager);
    if (!whole)
        say("the patch is not whole: /usr/bin/diff failed");
    return whole ? 0 : STATUS_OWN_FAILURE;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "[PATH...]",
    .details =
        "Prints what the project's last `run` changed, or only PATH, as a patch that `git apply`\n"
        "accepts. Binary files and .git are summed up above it.\n\n"
        "Examples:\n"
        "  agentguard diff\n"
        "  agentguard diff --run 5be1c09a --stat\n",
    .shared_flags = JSON_FLAG,
    .flags = {{"run", "ID", "the run with this text in its id", IN_OPTIONS(struct diff_flags, run)},
              {"stat", NULL, "list the paths, and count their lines",
               IN_OPTIONS(struct diff_flags, stat)}},
    .options_size = sizeof(struct diff_flags),
    .main = diff_main,
};
