#include "advice/widen.h"
#include "cli/command.h"
#include "launch/startup.h"
#include "load/locations.h"
#include "util/output.h"

struct allow_flags {
    const char *reason, *log;
};

static void print_as_json(const struct widening *widening)
{
    struct json json = json_document_on(stdout);
    json_boolean(&json, "changed", widening->changed);
    json_boolean(&json, "created", widening->changed && widening->created_over);
    json_string(&json, "policy", widening->file);
    json_string(&json, "action", action_names[widening->request.action]);
    json_string(&json, "resolved", widening->request.target);
    json_remedy(&json, "added", &widening->remedy);
    json_end_document(&json);
}

static int allow_main(struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    const struct allow_flags *flags = invocation->options;
    struct widening widening = {.options = invocation->config.load,
                                .reason = flags->reason ? flags->reason : "no reason given",
                                .run = launch_new_id(arena),
                                .log = flags->log};
    const char *problem = request_parse(&widening.request, invocation->operands, arena);
    if (problem)
        return usage_error(invocation->command, "%s", problem);
    if (strlen(widening.reason) > LONGEST_REASON)
        return usage_error(invocation->command, "--reason takes at most %d bytes", LONGEST_REASON);
    problem = inside_guarded_tree()
                  ? "a guarded command cannot widen a policy; run allow in another terminal"
                  : widen(&widening, arena);
    if (problem) {
        say("%s", problem);
        return STATUS_OWN_FAILURE;
    }
    const char *path = request_path(&widening.request);
    if (path && strpbrk(path, "*?"))
        say("the target was taken as one name; edit the policy to add a glob");
    if (invocation->config.json) {
        print_as_json(&widening);
    } else {
        print_visible(stdout, widening_summary(&widening, arena));
        putchar('\n');
    }
    return 0;
}

const struct command command_allow = {
    .name = "allow",
    .operands = "ACTION TARGET",
    .details =
        "ACTION is read, write, exec, connect, listen or env. The lines are those that `why`\n"
        "shows. Without a policy file, yours is created on top of the built-in one.\n"
        "Runs that have started keep the policy that they started with.\n\n"
        "Examples:\n"
        "  agentguard allow read ~/datasets --reason 'training data'\n"
        "  agentguard allow connect pypi.org:443 --policy ci.ini --reason 'pip install'\n",
    .shared_flags = POLICY_FLAGS | JSON_FLAG,
    .flags = {{"reason", "TEXT", "why; kept as a comment and in the log",
               IN_OPTIONS(struct allow_flags, reason)},
              {"log", "FILE", "log the change here (default: in the state directory)",
               IN_OPTIONS(struct allow_flags, log)}},
    .options_size = sizeof(struct allow_flags),
    .main = allow_main,
};
