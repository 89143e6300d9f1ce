#include "supervise/reload.h"

#include <unistd.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "home/home.h"
#include "load/home.h"
#include "load/loader.h"
#include "load/locations.h"
#include "policy/index.h"
#include "redact/terms.h"
#include "util/own_files.h"

struct reloader {
    struct monitor *monitor;
    struct broker_process *broker; /* NULL under check */
    struct arena kept;
    unsigned reloads;
};

/* One message's work. */
struct reload {
    const struct monitor *monitor;
    const char *file;
    struct arena *kept, scratch;
    struct launch fresh;  /* as the files are now */
    struct launch merged; /* what the run has, and what is new in `fresh` */
};

static bool is_file(struct reload *reload, const char *source)
{
    const char *real = source[0] == '/' ? real_path(&reload->scratch, source) : NULL;
    return real && strcmp(real, reload->file) == 0;
}

static bool load_afresh(struct reload *reload)
{
    const struct launch *launch = &reload->monitor->startup->launch;
    struct load_options options = startup_reload_options(reload->monitor->startup);
    char *text = arena_take(&reload->scratch, MAX_POLICY_BYTES + 1);
    options.diagnose = ignore_diagnostic;
    options.run_file = live_run_policy_path(launch->id, &reload->scratch);
    if (sys_read_file(options.run_file, text, MAX_POLICY_BYTES + 1) > 0)
        options.run_text = text;
    reload->fresh = *launch;
    return launch_load(&reload->fresh, options, own_program(&reload->scratch), &reload->scratch);
}

static bool has_file(struct reload *reload, const struct policy *policy)
{
    for (size_t i = 0; i < policy->source_count; i++)
        if (is_file(reload, policy->sources[i]))
            return true;
    return false;
}

static bool has_rule(const struct policy *policy, const struct rule *wanted)
{
    for (const struct rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++)
        if (rule->section == wanted->section && rule->action == wanted->action &&
            rule->flags == wanted->flags && strcmp(rule->pattern, wanted->pattern) == 0)
            return true;
    return false;
}

static size_t source_position(const struct policy *policy, const char *name)
{
    size_t position = 0;
    while (position < policy->source_count && strcmp(policy->sources[position], name) != 0)
        position++;
    return position;
}

/* Every version shares one array of sources, so that each can name the rules of a later one. */
static bool add_rule(struct reload *reload, struct rule rule)
{
    struct policy *merged = &reload->merged.policy;
    const char *source = reload->fresh.policy.sources[rule.source];
    size_t position = source_position(merged, source);
    if (position == MAX_SOURCES || merged->rule_count == UINT16_MAX - 1)
        return false;
    if (position == merged->source_count)
        merged->sources[merged->source_count++] = arena_copy(reload->kept, source);
    rule.source = (uint8_t)position;
    rule.pattern = arena_copy(reload->kept, rule.pattern);
    merged->rules[merged->rule_count++] = rule;
    return true;
}

/* A new grant can bring an old line of [redact] into force. */
static bool may_be_redaction(const struct rule *rule)
{
    if (rule->action != ACTION_PROGRAM)
        return rule->flags & RULE_BLANK && rule_restricts(rule);
    return starts_with(rule->pattern, REDACT_TERM) || starts_with(rule->pattern, CREDENTIALS_TERM);
}

/*
 * The command has had time to change what a path resolves to. So no rule is ever dropped, and only
 * the edited file, and what it newly includes, can add one.
 */
static bool merge(struct reload *reload)
{
    const struct policy *current = reload->monitor->policy, *fresh = &reload->fresh.policy;
    struct policy *merged = &reload->merged.policy;
    bool may_add[MAX_SOURCES];
    for (size_t i = 0; i < fresh->source_count; i++)
        may_add[i] = is_file(reload, fresh->sources[i]) ||
                     source_position(current, fresh->sources[i]) == current->source_count;
    reload->merged = reload->monitor->startup->launch;
    *merged = *current;
    merged->rules =
        arena_take(reload->kept, (current->rule_count + fresh->rule_count) * sizeof *merged->rules);
    memcpy(merged->rules, current->rules, current->rule_count * sizeof *merged->rules);
    for (const struct rule *rule = fresh->rules; rule < fresh->rules + fresh->rule_count; rule++)
        if ((may_add[rule->source] || may_be_redaction(rule)) && !has_rule(current, rule) &&
            !add_rule(reload, *rule))
            return false;
    index_build(merged, reload->kept);
    return true;
}

static bool moves_new_variable(const struct reload *reload)
{
    const struct home_plan *old = reload->merged.policy.home_plan,
                           *new = reload->fresh.policy.home_plan;
    for (const struct moved_variable *each = new ? new->variables : NULL; each; each = each->next) {
        const struct moved_variable *known = old->variables;
        while (known && strcmp(known->name, each->name) != 0)
            known = known->next;
        if (!known)
            return true;
    }
    return false;
}

#define HAS_ITS_VARIABLES \
    "its processes have their variables already; start the run again for those"

/* What the kernel was told at launch cannot be changed. NULL if the new rules need no such change.
 */
static const char *fixed_at_launch(const struct reload *reload, const struct plan *wanted)
{
    const struct policy *merged = &reload->merged.policy;
    const struct plan *plan = reload->monitor->plan;
    for (const struct grant *grant = wanted->grants.list;
         grant < wanted->grants.list + wanted->grants.count; grant++) {
        if (grant->runs && !plan_grants(plan, grant->path, true))
            return "the kernel fixed at launch which programs can run; start the run again for "
                   "that";
        if (plan->modes & READS_UNSEEN && !plan_grants(plan, grant->path, false))
            return "the kernel fixed at launch what static programs and the loader can read; start "
                   "the run again for those";
    }
    for (size_t i = reload->monitor->policy->rule_count; i < merged->rule_count; i++)
        if (merged->rules[i].action == ACTION_ENV || merged->rules[i].action == ACTION_SECRET)
            return HAS_ITS_VARIABLES;
    if (!merged->private_home != !reload->fresh.policy.private_home)
        return "it keeps the home that it started with; start the run again for the other";
    return moves_new_variable(reload) ? HAS_ITS_VARIABLES : NULL;
}

static const char *apply(struct reloader *reloader, struct reload *reload)
{
    struct monitor *monitor = reloader->monitor;
    if (!load_afresh(reload))
        return has_file(reload, monitor->policy) ? "its policy does not load any more" : "";
    if (!has_file(reload, &reload->fresh.policy))
        return "";
    if (!reloader->broker)
        return "under check the hooks keep the policy that they started with; start it again";
    if (++reloader->reloads > MOST_RELOADS || !merge(reload))
        return "it has taken as many changes as it can; start the run again";
    if (reload->fresh.policy.trust_directory && !monitor->policy->trust_directory)
        return "a first http or secret rule needs certificates; start the run again";
    struct kernel kernel = kernel_detect(monitor->startup->config);
    const struct plan *plan = monitor->plan,
                      *wanted = plan_for(&reload->merged, &kernel, &reload->scratch);
    if (plan->modes & READS_UNSEEN & ~wanted->modes ||
        wanted->execs_need_proof > plan->execs_need_proof || wanted->gap_count > plan->gap_count)
        return "the sandbox that was set up at launch could not enforce the new rules; start the "
               "run again";
    struct order order = {.kind = ORDER_RELOAD, .launch = reload->merged};
    const char *rest = fixed_at_launch(reload, wanted);
    struct policy *policy = arena_take(reload->kept, sizeof *policy);
    *policy = reload->merged.policy;
    struct text event = log_begin_event(monitor->audit.log, getpid(), "policy-reload");
    record_add_string(&event, "policy", reload->file);
    record_add_number(&event, "rules_added", policy->rule_count - monitor->policy->rule_count);
    if (!log_write(monitor->audit.log, &event))
        return "the change could not be written to its log";
    monitor->policy = policy; /* first, since the broker's events name rules by their place */
    if (broker_order(reloader->broker, order) < 0)
        return "it has ended";
    home_extend(monitor->home, policy, reload->fresh.policy.home_plan);
    return rest ? rest : LIVE_RUN_APPLIED;
}

struct reloader *reloader_new(struct monitor *monitor, struct broker_process *broker)
{
    struct reloader *reloader = arena_take(monitor->startup->arena, sizeof *reloader);
    reloader->monitor = monitor;
    reloader->broker = broker;
    return reloader;
}

const char *reload_policy(struct reloader *reloader, const char *file)
{
    struct reload reload = {.monitor = reloader->monitor, .file = file, .kept = &reloader->kept};
    const char *words = apply(reloader, &reload);
    arena_free(&reload.scratch);
    return words;
}
