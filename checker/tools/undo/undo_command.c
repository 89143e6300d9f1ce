#include <unistd.h>

#include "journal/changes.h"
#include "launch/startup.h"
#include "tools/undo/runs.h"
#include "tools/undo/steps.h"
#include "util/output.h"

enum { STATUS_CONFLICTS = 1, MOST_SHOWN = 30 };

struct undo_flags {
    const char *run;
    bool yes, dry_run, force;
};

struct undoing {
    struct changeset changeset;
    struct step *steps;
    const char **chosen;
    size_t shown_steps, conflicts, losses;
    bool acts, force_helps;
};

static bool is_shown(const struct undoing *undoing, size_t i)
{
    const struct step *step = &undoing->steps[i];
    return step_acts(step) && (effect_is_shown(step->effect) ||
                               (step->effect == EFFECT_TIMES && !S_ISDIR(step->now.mode)));
}

static const char *verb_for(const struct step *step)
{
    return step->action == STEP_REMOVE ? "remove" : step->now.mode ? "restore" : "bring back";
}

/* A path whose state was never saved has no step. */
static bool is_unrecorded(const struct undoing *undoing, const struct loss *loss)
{
    const struct changed_path *path = changeset_find(&undoing->changeset, loss->path);
    return is_chosen(loss->path, undoing->chosen) && !(path && path->lost);
}

static void count_steps(struct undoing *undoing)
{
    for (size_t i = 0; i < undoing->changeset.count; i++) {
        undoing->shown_steps += is_shown(undoing, i);
        undoing->conflicts += undoing->steps[i].conflict != NULL;
        undoing->force_helps |= undoing->steps[i].needs_force;
        undoing->acts |= step_acts(&undoing->steps[i]) && undoing->steps[i].effect != EFFECT_NONE;
    }
    for (const struct loss *loss = undoing->changeset.losses; loss; loss = loss->next)
        undoing->losses += is_unrecorded(undoing, loss);
}

static void print_row(const struct changeset *changeset, const char *label, const char *path,
                      const char *note)
{
    printf("  %-11s ", label);
    print_visible(stdout, path_to_show(changeset, path));
    fputs(note ? ": " : "", stdout);
    print_visible(stdout, note ? note : "");
    putchar('\n');
}

static void print_plan(const struct undoing *undoing, size_t most)
{
    const struct changeset *changeset = &undoing->changeset;
    size_t shown = 0;
    printf("Run %s: ", changeset->run);
    print_visible(stdout, changeset->command);
    putchar('\n');
    for (enum rank rank = 0; rank < RANK_COUNT; rank++)
        for (size_t i = 0; i < changeset->count; i++)
            if (is_shown(undoing, i) && (shown < most || undoing->steps[i].forced) &&
                rank_of(changeset, changeset->paths[i].path) == rank) {
                print_row(changeset, verb_for(&undoing->steps[i]), changeset->paths[i].path,
                          undoing->steps[i].forced ? "overwrites a later change" : NULL);
                shown++;
            }
    if (shown < undoing->shown_steps)
        printf("  and %zu more; --dry-run lists them all\n", undoing->shown_steps - shown);
    for (size_t i = 0; i < changeset->count; i++)
        if (undoing->steps[i].conflict)
            print_row(changeset, "CONFLICT", changeset->paths[i].path, undoing->steps[i].conflict);
    for (const struct loss *loss = changeset->losses; loss; loss = loss->next)
        if (is_unrecorded(undoing, loss))
            print_row(changeset, "NOT SAVED", loss->path, loss->reason);
}

static void print_as_json(const struct undoing *undoing, const char *undo_run, size_t failures)
{
    const struct changeset *changeset = &undoing->changeset;
    struct json json = json_document_on(stdout);
    json_string(&json, "run", changeset->run);
    json_string(&json, "undo_run", undo_run);
    json_count(&json, "failures", failures);
    json_begin_array(&json, "paths");
    for (size_t i = 0; i < changeset->count; i++) {
        if (!is_shown(undoing, i) && !undoing->steps[i].conflict)
            continue;
        json_begin_object(&json, NULL);
        json_bytes(&json, "path", changeset->paths[i].path);
        json_string(&json, "step", verb_for(&undoing->steps[i]));
        json_bytes(&json, "conflict", undoing->steps[i].conflict);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
}

static bool person_agrees(const struct undoing *undoing)
{
    char answer[16] = "";
    fflush(stdout);
    fprintf(stderr, "Put back %zu %s? [y/N] ", undoing->shown_steps,
            plural(undoing->shown_steps, "path", "paths"));
    bool answered = fgets(answer, sizeof answer, stdin);
    answer[strcspn(answer, "\r\n")] = '\0';
    if (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0)
        return true;
    fputs(answered && isatty(STDIN_FILENO) ? "" : "\n", stderr);
    say("nothing was changed%s", answered ? "" : "; --yes goes on without asking");
    return false;
}

static void print_outcome(const struct undoing *undoing, const char *undo_run, size_t failures)
{
    size_t left = undoing->conflicts + undoing->losses;
    if (failures)
        printf("Not finished: %zu failed. When that is put right, the same command goes on.\n",
               failures);
    else if (undoing->acts)
        printf("Put back %zu %s.\n", undoing->shown_steps,
               plural(undoing->shown_steps, "path", "paths"));
    else
        puts("There is nothing to put back. `agentguard runs` lists older runs, for --run.");
    if (left)
        printf("%zu %s left alone%s.\n", left, plural(left, "path was", "paths were"),
               undoing->force_helps ? "; --force overwrites later changes" : "");
    if (undo_run)
        printf("To take this back: agentguard undo --run %s\n", undo_run);
}

static int undo_main(struct invocation *invocation)
{
    const struct undo_flags *flags = invocation->options;
    struct undoing undoing = {0};
    const char *undo_run = NULL;
    if (inside_guarded_tree()) {
        say("a guarded command cannot undo a run; use another terminal");
        return STATUS_OWN_FAILURE;
    }
    int status = open_changeset(&undoing.changeset, flags->run, true, &invocation->arena);
    if (status || !undoing.changeset.run)
        return status;
    if (!(undoing.chosen = chosen_paths(&undoing.changeset, invocation)))
        return STATUS_OWN_FAILURE;
    undoing.steps = plan_steps(&undoing.changeset, undoing.chosen, flags->force);
    count_steps(&undoing);
    if (!invocation->config.json)
        print_plan(&undoing, flags->dry_run ? SIZE_MAX : MOST_SHOWN);
    bool goes_on = undoing.acts && !flags->dry_run;
    if (goes_on && !flags->yes && !person_agrees(&undoing))
        return STATUS_OWN_FAILURE;
    fflush(stdout);
    size_t failures = goes_on ? take_steps(&undoing.changeset, undoing.steps, &undo_run) : 0;
    if (invocation->config.json)
        print_as_json(&undoing, undo_run, failures);
    else if (!flags->dry_run)
        print_outcome(&undoing, undo_run, failures);
    return failures                             ? STATUS_OWN_FAILURE
           : undoing.conflicts + undoing.losses ? STATUS_CONFLICTS
                                                : 0;
}

const struct command command_undo = {
    .name = "undo",
    .operands = "[PATH...]",
    .details =
        "Shows its plan, asks, and puts back what the project's last `run` changed, or only PATH.\n"
        "What has changed again since is a conflict, and is left alone. An undo can itself be\n"
        "undone, and one that was interrupted can be given again.\n"
        "The exit status is 0 when done, 1 if conflicts were left alone, and 125 if it failed.\n\n"
        "Examples:\n"
        "  agentguard undo\n"
        "  agentguard undo --run 5be1c09a --yes src/main.c\n",
    .shared_flags = JSON_FLAG,
    .flags = {{"run", "ID", "the run with this text in its id", IN_OPTIONS(struct undo_flags, run)},
              {"yes", NULL, "do not ask", IN_OPTIONS(struct undo_flags, yes), .letter = 'y'},
              {"dry-run", NULL, "show the whole plan, and change nothing",
               IN_OPTIONS(struct undo_flags, dry_run)},
              {"force", NULL, "overwrite what has changed since the run",
               IN_OPTIONS(struct undo_flags, force)}},
    .options_size = sizeof(struct undo_flags),
    .main = undo_main,
};
