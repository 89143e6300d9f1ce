#include "audit/audit.h"
#include "audit/retention.h"
#include "launch/first_exec.h"

static int shim_main(struct invocation *invocation)
{
    static struct plan plan;
    if (!plan_load(&plan, invocation, LAYER_SHIM) || !plan_commit(&plan) || !audit_open(&plan))
        return STATUS_OWN_FAILURE;
    if (plan.default_log)
        prune_logs(&invocation->arena);
    return first_exec(&plan);
}

const struct command command_shim = {
    .name = "shim",
    .rank = 10,
    .operands = "-- CMD...",
    .summary = "run a command with the hooks: stops mistakes, and is no boundary",
    .details = "Runs CMD with libagentguard.so preloaded, and with only the listed environment.\n"
               "Static programs and raw system calls get past it; `run` stops those.\n"
               "The exit status is CMD's own; 125 if agentguard fails, 126 if CMD is refused,\n"
               "127 if it is not found.\n\n"
               "Examples:\n"
               "  agentguard shim -- make\n"
               "  agentguard shim --policy ci.ini --log run.jsonl -- npm test\n",
    .shared_flags = POLICY_FLAGS | LOG_FLAGS | JSON_FLAG,
    .main = shim_main,
};
