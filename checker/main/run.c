#include "audit/audit.h"
#include "cli/guarded.h"
#include "policy/decide.h"
#include "sandbox/filter.h"
#include "sandbox/kernel.h"
#include "settings/settings.h"
#include "supervise/first_exec.h"
#include "supervise/session.h"
#include "util/format.h"
#include "util/say.h"

/* Why there can be no supervisor here, or NULL. */
static const char *why_no_supervisor(const struct config *config)
{
    int error = kernel_try_listener();
    if (error)
        return filter_explain(error);
    return kernel_detect(config).memory_access ? NULL : NO_MEMORY_ACCESS;
}

static int run_with_hooks_only(struct startup *startup, const char *reason)
{
    struct audit audit;
    startup->launch.layer = LAYER_SHIM;
    launch_without_gateway(&startup->launch, startup->arena);
    if (!startup_commit(startup) || !audit_open(&audit, startup))
        return STATUS_OWN_FAILURE;
    audit_unenforced(&audit, reason);
    audit_unenforced(&audit, "only the hooks guard this command, and they are no boundary");
    if (!launch_keeps_limits(&startup->launch))
        audit_unenforced(&audit, "the command runs without limits");
    return first_exec(startup, audit.log);
}

static const char *parse_timeout(void *member, const char *value, struct arena *arena)
{
    parse_word(member, value, arena);
    return limit_lower(&(struct amount){0}, LIMIT_TIME, value);
}

static const char *parse_allowed(void *member, const char *value, struct arena *arena)
{
    const char **lines = member;
    *lines = arena_format(arena, "%s%s\n", *lines ? *lines : "", value);
    return strchr(value, '=') && !strpbrk(value, "\r\n") ? NULL : "one line of KEY = VALUE";
}

static void tell_of_exposed_key(const struct startup *startup)
{
    const char *name = startup->exposed_key;
    if (name && !startup->config->quiet &&
        decide_variable(&startup->launch.policy, name).kind == VERDICT_ALLOW)
        say("the command can read %s, since its endpoint is not https://", name);
}

static int run_main(struct invocation *invocation)
{
    struct config *config = &invocation->config;
    const char *reason = config->best_effort ? why_no_supervisor(config) : NULL;
    config->load.real_home = reason != NULL; /* only the broker keeps a copy from its original */
    config->load.without_gateway = reason != NULL;
    struct startup *startup = load_guarded_command(invocation, LAYER_RUN);
    if (!startup || !settings_load(startup))
        return STATUS_OWN_FAILURE;
    tell_of_exposed_key(startup);
    if (startup->config->timeout)
        limit_lower(&startup->launch.policy.limits[LIMIT_TIME], LIMIT_TIME,
                    startup->config->timeout);
    return reason ? run_with_hooks_only(startup, reason) : session_run(startup);
}

const struct command command_run = {
    .name = "run",
    .operands = "-- CMD...",
    .details =
        "Confines CMD and all its descendants with Landlock and a seccomp listener, static\n"
        "programs and raw system calls included. It needs no root and no namespaces.\n"
        "The exit status is CMD's own; 124 if it meets a limit, 125 if agentguard fails or cannot\n"
        "enforce the policy, 126 if CMD is refused, 127 if it is not found.\n\n"
        "Examples:\n"
        "  agentguard run -- bash\n"
        "  agentguard run --profile node -- npm test\n",
    .shared_flags = POLICY_FLAGS | LOG_FLAGS | NOTIFY_FLAG | JSON_FLAG,
    .flags = {{"allow", "LINE", "add a line to the policy's [allow], as in 'read = ~/notes'",
               IN_CONFIG_BY(parse_allowed, load.allowed)},
              {"best-effort", NULL, "go on without what this machine cannot enforce, and say so",
               IN_CONFIG(best_effort)},
              {"approver", "PROGRAM", "let this program answer [ask] rules", IN_CONFIG(approver)},
              {"ask-timeout", "SECONDS", "deny a question that has had no answer for this long",
               IN_CONFIG_BY(parse_ask_timeout, ask_timeout)},
              {"timeout", "TIME", "end CMD and all that it started after 90s, 45m, 2h, ...",
               IN_CONFIG_BY(parse_timeout, timeout)},
              LANDLOCK_ABI_FLAG},
    .main = run_main,
};
