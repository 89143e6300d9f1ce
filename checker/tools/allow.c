#include <unistd.h>

#include "advice/live_runs.h"
#include "advice/widen.h"
#include "cli/command.h"
#include "launch/startup.h"
#include "load/locations.h"
#include "policy/wording.h"
#include "tools/runs/live.h"
#include "util/confirm.h"
#include "util/output.h"

struct allow_flags {
    const char *reason, *log, *run;
    bool glob, yes, save;
};

/* A live run of the policy that was changed. */
struct told_run {
    struct told_run *next;
    const char *id, *answer;
};

static struct told_run *tell_live_runs(const struct widening *widening, struct arena *arena)
{
    const char *file = real_path(arena, widening->file);
    struct told_run *told = NULL;
    for (const char **id = live_run_ids(arena); file && *id; id++) {
        const char *answer = live_run_tell(*id, file, arena);
        if (!answer)
            continue;
        struct told_run *run = arena_take(arena, sizeof *run);
        *run = (struct told_run){told, *id, answer};
        told = run;
    }
    return told;
}

static bool has_applied(const struct told_run *run)
{
    return strcmp(run->answer, LIVE_RUN_APPLIED) == 0;
}

static const char *action_of(const struct widening *widening)
{
    if (widening->profile)
        return "profile";
    return widening->copy ? COPY_KEY : action_names[widening->request.action];
}

static void print_as_json(const struct widening *widening, const struct told_run *told)
{
    struct json json = json_document_on(stdout);
    json_boolean(&json, "changed", widening->changed);
    json_boolean(&json, "created", widening->changed && widening->created_over);
    json_string(&json, "policy", widening->file);
    json_string(&json, "action", action_of(widening));
    json_string(&json, "resolved",
                widening->profile ? widening->profile : widening->request.target);
    json_remedy(&json, "added", &widening->remedy);
    json_boolean(&json, "ends_confinement", widening->ends_confinement);
    json_begin_array(&json, "live_runs");
    for (; told; told = told->next) {
        json_begin_object(&json, NULL);
        json_string(&json, "run", told->id);
        json_boolean(&json, "in_effect", has_applied(told));
        json_string(&json, "reason", has_applied(told) ? NULL : told->answer);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
}

static void print_as_text(const struct widening *widening, const struct told_run *told,
                          struct arena *arena)
{
    print_visible(stdout, widening_summary(widening, arena));
    putchar('\n');
    if (widening->changed && !told && !widening->options.run_file)
        puts("it holds from the next launch");
    for (; told; told = told->next) {
        fputs(has_applied(told) ? "in effect in run " : "not fully in effect in run ", stdout);
        print_visible(stdout, told->id);
        fputs(has_applied(told) ? "" : ": ", stdout);
        print_visible(stdout, has_applied(told) ? "" : told->answer);
        putchar('\n');
    }
}

/* Returns NULL, or what is wrong. */
static const char *take_operands(struct widening *widening, struct invocation *invocation)
{
    const struct allow_flags *flags = invocation->options;
    char **words = invocation->operands;
    if (words[0] && strcmp(words[0], "profile") == 0) {
        widening->profile = words[1];
        return words[1] && !words[2] && !strpbrk(words[1], "/.$~ ")
                   ? NULL
                   : "expected one profile; 'agentguard profiles' lists them";
    }
    widening->blank = words[0] && strcmp(words[0], BLANK_KEY) == 0;
    widening->copy = words[0] && strcmp(words[0], COPY_KEY) == 0;
    if (widening->copy && flags->glob)
        return "copy takes one name, and no --glob";
    if (widening->blank || widening->copy)
        words[0] = (char *)action_names[ACTION_READ];
    const char *mistake = typed_request_parse(&widening->request, words, &invocation->arena);
    const char *path = mistake ? NULL : typed_request_path(&widening->request);
    widening->glob = flags->glob;
    if (path && strpbrk(path, "*?") && !flags->glob)
        say("the target was taken as one name; --glob makes it a pattern");
    return mistake;
}

static const char *widen_if_confirmed(struct widening *widening, struct arena *arena)
{
    struct widening asked = *widening;
    const char *problem = widen(widening, arena);
    if (!widening->warning)
        return problem;
    say("warning: %s", widening->warning);
    if (widening->confirmed)
        return problem;
    if (!isatty(STDIN_FILENO))
        return "nothing was changed; confirm that on a terminal, or with --yes";
    fputs("Add ", stderr);
    print_visible(stderr, remedy_text(&widening->remedy, arena));
    fputs(widening->ends_confinement ? ", and end the confinement?" : "?", stderr);
    if (read_confirmation() != CONFIRMATION_YES)
        return "nothing was changed";
    *widening = asked;
    widening->confirmed = true;
    return widen(widening, arena);
}

/* After the operands, which are relative to where they were typed. */
static bool take_policy_of_run(struct widening *widening, struct invocation *invocation)
{
    const struct allow_flags *flags = invocation->options;
    struct arena *arena = &invocation->arena;
    const char *run = choose_live_run(flags->run, arena), *here = real_path(arena, ".");
    if (widening->log && here)
        widening->log = join_path(arena, here, widening->log);
    if (!run || !adopt_options_of_run(&widening->options, run, arena))
        return false;
    widening->command_is_running = true;
    widening->options.run_file = flags->save ? NULL : live_run_policy_path(run, arena);
    return true;
}

/* Lines for one run are of no use unless it takes them. */
static int conclude(const struct widening *widening, struct invocation *invocation)
{
    /* Even if nothing changed now, a run may be older than the line. */
    const struct told_run *told = tell_live_runs(widening, &invocation->arena);
    if (invocation->config.json)
        print_as_json(widening, told);
    else
        print_as_text(widening, told, &invocation->arena);
    if (!widening->options.run_file || (told && has_applied(told)))
        return 0;
    fflush(stdout);
    say("the run did not take it all; --save keeps it in the policy, for the next run");
    return STATUS_OWN_FAILURE;
}

static int allow_main(struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    const struct allow_flags *flags = invocation->options;
    struct widening widening = {.options = invocation->config.load,
                                .reason = flags->reason ? flags->reason : "no reason given",
                                .run = launch_new_id(arena),
                                .log = flags->log,
                                .confirmed = flags->yes};
    const char *problem = take_operands(&widening, invocation);
    if (problem)
        return usage_error(invocation->command, "%s", problem);
    if (strlen(widening.reason) > LONGEST_REASON)
        return usage_error(invocation->command, "--reason takes at most %d bytes", LONGEST_REASON);
    const struct load_options *load = &invocation->config.load;
    if (flags->run && (load->file || load->workspace || load->profile_count))
        return usage_error(invocation->command,
                           "--run takes that run's policy, workspace and profiles");
    if (inside_guarded_tree()) {
        say("a guarded command cannot widen a policy; run allow in another terminal");
        return STATUS_OWN_FAILURE;
    }
    if (flags->run && !take_policy_of_run(&widening, invocation))
        return STATUS_OWN_FAILURE;
    if ((problem = widen_if_confirmed(&widening, arena))) {
        say("%s", problem);
        return STATUS_OWN_FAILURE;
    }
    return conclude(&widening, invocation);
}

const struct command command_allow = {
    .name = "allow",
    .operands = "ACTION TARGET | profile NAME",
    .details =
        "ACTION is read, copy, write, exec, list, blank, connect, listen or env. The lines are\n"
        "those that `why` shows. `copy` gives the private home its own copy of a path in\n"
        "yours. A Unix socket has to be confirmed, since its server may act unconfined. So\n"
        "has a path through a symlink that a guarded command could have made.\n"
        "Without a policy file, yours is created on top of the built-in one.\n"
        "Each live `run` of that policy takes the change at once, or says why it cannot.\n\n"
        "Examples:\n"
        "  agentguard allow read ~/datasets --reason 'training data'\n"
        "  agentguard allow connect pypi.org:443 --policy ci.ini --reason 'pip install'\n"
        "  agentguard allow write ~/notes.md --run 5be1c09a\n"
        "  agentguard allow copy ~/.config/sometool\n"
        "  agentguard allow profile go\n",
    .shared_flags = POLICY_FLAGS | JSON_FLAG,
    .flags = {{"reason", "TEXT", "why; kept as a comment and in the log",
               IN_OPTIONS(struct allow_flags, reason)},
              {"run", "ID", "only for the live run with this text in its id, until it ends",
               IN_OPTIONS(struct allow_flags, run)},
              {"save", NULL, "with --run: for good, in the policy of that run",
               IN_OPTIONS(struct allow_flags, save)},
              {"glob", NULL, "take * and ? in a path as wildcards",
               IN_OPTIONS(struct allow_flags, glob)},
              {"yes", NULL, "confirm a Unix socket, or such a symlink, without being asked",
               IN_OPTIONS(struct allow_flags, yes)},
              {"log", "FILE", "log the change here (default: in the state directory)",
               IN_OPTIONS(struct allow_flags, log)}},
    .options_size = sizeof(struct allow_flags),
    .main = allow_main,
};
