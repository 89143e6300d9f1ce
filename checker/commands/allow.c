#include "cli/output.h"
#include "launch/plan.h"
#include "load/locations.h"
#include "review/widen.h"

static void print_as_json(const struct widening *widening)
{
    printf("{\"v\":1,\"changed\":%s,\"created\":%s", widening->changed ? "true" : "false",
           widening->changed && widening->created_over ? "true" : "false");
    print_json_field(stdout, "policy", widening->file);
    print_json_field(stdout, "action", action_names[widening->request.action]);
    print_json_field(stdout, "resolved", widening->request.target);
    fputs(",\"added\":", stdout);
    print_remedy_json(stdout, &widening->remedy);
    puts("}");
}

static int allow_main(struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    const char *reason = flag_value(invocation, "reason"), *log = flag_value(invocation, "log");
    struct widening widening = {.options = invocation->load,
                                .reason = reason ? reason : "no reason given",
                                .run = launch_new_id(arena),
                                .log = log};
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
    if (invocation->json) {
        print_as_json(&widening);
    } else {
        print_visible(stdout, widening_summary(&widening, arena));
        putchar('\n');
    }
    return 0;
}

const struct command command_allow = {
    .name = "allow",
    .rank = 50,
    .operands = "ACTION TARGET",
    .summary = "add to the policy the lines that allow a request, and log who did and why",
    .details =
        "ACTION is read, write, exec, connect, listen or env. The lines are those that `why`\n"
        "shows. Without a policy file, yours is created on top of the built-in one.\n"
        "Runs that have started keep the policy that they started with.\n\n"
        "Examples:\n"
        "  agentguard allow read ~/datasets --reason 'training data'\n"
        "  agentguard allow connect pypi.org:443 --policy ci.ini --reason 'pip install'\n",
    .shared_flags = POLICY_FLAGS | JSON_FLAG,
    .flags = {{"reason", "TEXT", "why; kept as a comment and in the log", 0},
              {"log", "FILE", "log the change here (default: in the state directory)", 0}},
    .main = allow_main,
};
