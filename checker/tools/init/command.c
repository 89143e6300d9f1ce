#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/sys.h"
#include "cli/command.h"
#include "load/locations.h"
#include "tools/init/starter.h"
#include "util/output.h"
#include "util/own_files.h"
#include "util/quote.h"
#include "util/replace.h"

struct init_flags {
    const char *output;
    bool force;
};

static const struct init_flags *flags_of(const struct invocation *invocation)
{
    return invocation->options;
}

/* A policy named by the environment is the one in use, not one to be written. */
static const char *named_output(const struct invocation *invocation)
{
    const char *output = flags_of(invocation)->output, *policy = invocation->config.load.file;
    return output || policy == variable("AGENTGUARD_POLICY") ? output : policy;
}

static const char *usual_output(struct arena *arena, const char *workspace)
{
    char name[NAME_MAX + sizeof "projects/.ini"];
    const char *user_policy = user_policy_path(arena);
    snprintf(name, sizeof name, "projects/%s.ini", last_component(workspace));
    return user_policy ? join_path(arena, directory_of(arena, user_policy), name) : NULL;
}

/* The real path to write. NULL after saying why there is none. */
static const char *choose_output(struct invocation *invocation, const char *workspace)
{
    struct arena *arena = &invocation->arena;
    struct stat status;
    const char *named = named_output(invocation);
    const char *given = named ? named : usual_output(arena, workspace);
    const char *path = given ? real_path(arena, given) : NULL;
    bool exists = path && lstat(path, &status) == 0;
    if (!given)
        say("there is no home directory to keep the policy in; name a file with -o");
    else if (!path)
        say("cannot write %s: its directory cannot be reached", given);
    else if (path_within(path, workspace))
        say("%s is inside the workspace, where a guarded command could change it; start in the "
            "project's directory, or name a file outside it with -o",
            path);
    else if (exists && !S_ISREG(status.st_mode))
        say("%s is not a regular file; '-o -' prints the policy", path);
    else if (exists && !flags_of(invocation)->force)
        say("%s exists already; --force replaces it, and -o names another file", path);
    else
        return path;
    return NULL;
}

static int save(const struct starter *starter, const char *path, struct arena *arena)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return -errno;
    print_starter(stream, starter);
    int error = fclose(stream) == 0 ? make_directories(directory_of(arena, path)) : -errno;
    if (!error)
        error = replace_file(path, text, NULL, arena);
    free(text);
    return error;
}

static void report_as_text(const struct starter *starter, const char *path, struct arena *arena)
{
    fputs("Wrote ", stdout);
    print_visible(stdout, path);
    putchar('\n');
    for (size_t i = 0; i < TOOL_COUNT; i++) {
        if (!starter->survey.evidence[i])
            continue;
        printf("  %-12s found ", tools[i].profile);
        print_visible(stdout, starter->survey.evidence[i]);
        puts(starter_suggests(starter, i) ? "; left commented out, as it opens the network" : "");
    }
    fputs("Read it, and then:\n  cd ", stdout);
    print_visible(stdout, shell_word(arena, starter->workspace));
    fputs("\n  agentguard run --policy ", stdout);
    print_visible(stdout, shell_word(arena, path));
    puts(" -- bash");
}

static void report_as_json(const struct starter *starter, const char *path)
{
    struct json json = json_document_on(stdout);
    json_string(&json, "policy", path);
    json_string(&json, "workspace", starter->workspace);
    json_begin_array(&json, "included");
    json_string(&json, NULL, "default");
    for (size_t i = 0; i < starter->included_count; i++)
        json_string(&json, NULL, starter->included[i]);
    json_end_array(&json);
    json_begin_array(&json, "suggested");
    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (starter_suggests(starter, i))
            json_string(&json, NULL, tools[i].profile);
    json_end_array(&json);
    json_end_document(&json);
}

/* Loading an empty policy checks the workspace and the profiles' names, in the usual words. */
static bool prepare(struct starter *starter, struct invocation *invocation)
{
    struct policy policy;
    struct load_options options = invocation->config.load;
    options.text = "[policy]\n";
    if (!policy_load(&policy, &options, &invocation->arena))
        return false;
    starter->workspace = policy.workspace;
    int error = survey_project(&starter->survey, policy.workspace, &invocation->arena);
    if (error)
        say("cannot list %s: %s", policy.workspace, strerror(-error));
    starter_choose(starter, &options, &invocation->arena);
    return !error;
}

static int init_main(struct invocation *invocation)
{
    struct starter starter = {0};
    const char *named = named_output(invocation);
    if (invocation->operand_count)
        return usage_error(invocation->command, "init takes no operand; use --workspace DIR");
    if (!prepare(&starter, invocation))
        return STATUS_OWN_FAILURE;
    if (named && strcmp(named, "-") == 0) {
        print_starter(stdout, &starter);
        return 0;
    }
    const char *path = choose_output(invocation, starter.workspace);
    if (!path)
        return STATUS_OWN_FAILURE;
    int error = save(&starter, path, &invocation->arena);
    if (error) {
        say("cannot write %s: %s", path, strerror(-error));
        return STATUS_OWN_FAILURE;
    }
    if (invocation->config.json)
        report_as_json(&starter, path);
    else
        report_as_text(&starter, path, &invocation->arena);
    return 0;
}

const struct command command_init = {
    .name = "init",
    .operands = "",
    .details =
        "Includes `default`, the profile of each toolchain that the project's files point to,\n"
        "and those named with --profile. The network stays closed unless one of those opens it.\n"
        "The policy goes outside the workspace: to the file named with -o or --policy, or else\n"
        "to $XDG_CONFIG_HOME/agentguard/projects/NAME.ini.\n\n"
        "Examples:\n"
        "  agentguard init\n"
        "  agentguard init --profile codex -o ~/.config/agentguard/policy.ini\n",
    .shared_flags = POLICY_FLAGS | JSON_FLAG,
    .flags = {{"output", "FILE", "write the policy here; - prints it",
               IN_OPTIONS(struct init_flags, output), .letter = 'o'},
              {"force", NULL, "replace the file if it exists",
               IN_OPTIONS(struct init_flags, force)}},
    .options_size = sizeof(struct init_flags),
    .main = init_main,
};
