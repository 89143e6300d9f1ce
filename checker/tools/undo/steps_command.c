#include <time.h>

#include "tools/undo/open.h"
#include "tools/undo/steps.h"
#include "util/format.h"
#include "util/output.h"

enum { MOST_PATHS_SHOWN = 3, LONGEST_COMMAND_SHOWN = 200 };

static const char *time_of(const struct step *step, bool for_json, struct arena *arena)
{
    enum { SIZE = 32 };
    time_t seconds = step->began / 1000000000;
    struct tm calendar;
    char *text = arena_take(arena, SIZE);
    if (for_json)
        strftime(text, SIZE, "%FT%TZ", gmtime_r(&seconds, &calendar));
    else
        strftime(text, SIZE, "%T", localtime_r(&seconds, &calendar));
    return text;
}

static void print_as_json(const struct opened_run *opened, const struct changes *changes)
{
    const struct changeset *changeset = &opened->changeset;

    struct json json = json_document_on(stdout);
    json_string(&json, "run", changeset->run);
    json_boolean(&json, "live", opened->live);
    json_begin_array(&json, "steps");
    for (size_t number = 1; changes && number <= changeset->step_count; number++) {
        const struct step *step = &changeset->steps[number];
        if (!step_is_listed(step, &changes[number]))
            continue;
        json_begin_object(&json, NULL);
        json_count(&json, "number", number);
        json_string(&json, "time", time_of(step, true, changeset->arena));
        json_step(&json, step, &changes[number], SIZE_MAX);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
}

/* A long script tells more at its end than in its preamble. */
static const char *shortened(const char *command, struct arena *arena)
{
    enum { START = LONGEST_COMMAND_SHOWN / 5, END = LONGEST_COMMAND_SHOWN - START };
    size_t length = strlen(command);
    return length <= LONGEST_COMMAND_SHOWN
               ? command
               : arena_format(arena, "%.*s ... %s", START, command, command + length - END);
}

static void print_step(const struct changeset *changeset, size_t number,
                       const struct changes *changes)
{
    struct arena *arena = changeset->arena;
    const struct step *step = &changeset->steps[number];
    size_t shown = changes->of_rank[RANK_SOURCE] ? changes->of_rank[RANK_SOURCE] : changes->count;
    shown = shown < MOST_PATHS_SHOWN ? shown : MOST_PATHS_SHOWN;
    printf("%4zu  %s  ", number, time_of(step, false, arena));
    if (step->flags & FLAG_CHECKPOINT)
        print_visible(stdout, arena_format(arena, "[%s]%s", *step->name ? step->name : "checkpoint",
                                           *step->command ? " " : ""));
    print_visible(stdout, shortened(step->command, arena));
    printf("\n%16s%s%s", "", step_is_undone(changes) ? "UNDONE: " : "",
           changes->count ? changes_in_words(changes, arena) : "no change");
    for (size_t i = 0; i < shown; i++) {
        fputs(i ? ", " : ": ", stdout);
        print_visible(stdout, path_to_show(changeset, changes->paths[i]->path));
    }
    puts(shown < changes->count ? ", ..." : "");
}

static void print_as_text(const struct opened_run *opened, const struct changes *changes)
{
    const struct changeset *changeset = &opened->changeset;

    printf("Run %s%s: ", changeset->run, opened->live ? " (live)" : "");
    print_visible(stdout, shortened(changeset->command, changeset->arena));
    putchar('\n');
    for (size_t number = 1; number <= changeset->step_count; number++)
        if (step_is_listed(&changeset->steps[number], &changes[number]))
            print_step(changeset, number, &changes[number]);
}

static int steps_main(struct invocation *invocation)
{
    struct opened_run opened;
    if (invocation->operand_count)
        return usage_error(invocation->command, "steps takes only options");
    int status = open_run(&opened, invocation->options, invocation);
    if (status)
        return status;
    const struct changes *changes =
        opened.changeset.run ? changes_by_step(&opened.changeset) : NULL;
    release_run(&opened);
    if (invocation->config.json)
        print_as_json(&opened, changes);
    else if (changes)
        print_as_text(&opened, changes);
    return 0;
}

const struct command command_steps = {
    .name = "steps",
    .details =
        "Lists the steps of the project's last `run`, also while it is live. Each command that\n"
        "changes something is a step, and so is each burst of the agent's own edits.\n"
        "`diff` and `undo` take a step's number or name, or `last`, with --since.\n\n"
        "Examples:\n"
        "  agentguard steps\n"
        "  agentguard steps --run 5be1c09a --json\n",
    .shared_flags = JSON_FLAG,
    .flags = {{"run", "ID", "the run with this text in its id",
               IN_OPTIONS(struct run_choice, run)}},
    .options_size = sizeof(struct run_choice),
    .main = steps_main,
};
