#include <inttypes.h>

#include "tools/runs/runs.h"
#include "util/output.h"

enum { MOST_SHOWN = 20, COMMAND_WIDTH = 60 };

struct runs_flags {
    bool all;
};

static void print_as_json(const struct known_run *runs)
{
    struct json json = json_document_on(stdout);
    json_begin_array(&json, "runs");
    for (const struct known_run *run = runs; run->id; run++) {
        json_begin_object(&json, NULL);
        json_string(&json, "run", run->id);
        json_string(&json, "layer", run->layer);
        json_bytes(&json, "workspace", run->workspace);
        json_bytes(&json, "command", run->command);
        json_boolean(&json, "this_project", run->in_project);
        json_boolean(&json, "live", run->live);
        json_boolean(&json, "journal", run->journaled);
        if (run->status >= 0)
            json_number(&json, "status", run->status);
        if (run->ending.finished)
            json_count(&json, "changes", run->ending.changes);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
}

static void print_run(const struct known_run *run)
{
    char state[24] = "", changes[32] = "", command[COMMAND_WIDTH];
    if (run->live || run->status >= 0)
        snprintf(state, sizeof state, run->live ? "LIVE" : "exit %" PRId64, run->status);
    if (run->journaled)
        snprintf(changes, sizeof changes,
                 run->ending.finished ? "%" PRIu64 " changed" : "unfinished", run->ending.changes);
    if (snprintf(command, sizeof command, "%s", run->command) >= (int)sizeof command)
        stpcpy(command + sizeof command - sizeof "...", "...");
    fputs("  ", stdout);
    print_visible(stdout, run->id);
    fputs("  ", stdout);
    print_visible(stdout, run->layer);
    printf("%*s %-8s %-14s ", (int)(strlen("check") - strnlen(run->layer, strlen("check"))), "",
           state, run->live ? "" : changes);
    print_visible(stdout, command);
    putchar('\n');
}

static void print_as_text(const struct known_run *runs, bool all)
{
    size_t shown[2] = {0}, left_out = 0;
    const char *workspace = "";
    for (const struct known_run *run = runs; run->id; run++) {
        if (!all && !run->live && shown[run->in_project]++ >= MOST_SHOWN) {
            left_out++;
            continue;
        }
        if (strcmp(workspace, run->workspace) != 0) {
            print_visible(stdout, workspace = run->workspace);
            puts(run->in_project ? " (this project)" : "");
        }
        print_run(run);
    }
    if (left_out)
        printf("and %zu more; --all shows them\n", left_out);
    if (!runs->id)
        puts("No run is on record.");
}

static int runs_main(struct invocation *invocation)
{
    const struct runs_flags *flags = invocation->options;
    if (invocation->operand_count)
        return usage_error(invocation->command, "runs takes only options");
    const struct known_run *runs = known_runs(&invocation->arena);
    if (invocation->config.json)
        print_as_json(runs);
    else
        print_as_text(runs, flags->all);
    return 0;
}

const struct command command_runs = {
    .name = "runs",
    .details =
        "Lists the runs that have a log in the state directory or a journal: this project's\n"
        "first, and the newest first. Any part of an id will do for --run.\n\n"
        "Examples:\n"
        "  agentguard runs\n"
        "  agentguard diff --run 5be1c09a\n",
    .shared_flags = JSON_FLAG,
    .flags = {{"all", NULL, "cut no list", IN_OPTIONS(struct runs_flags, all)}},
    .options_size = sizeof(struct runs_flags),
    .main = runs_main,
};
