#include "launch/plan.h"

#include <unistd.h>

#include "cli/output.h"
#include "engine/decide.h"
#include "engine/sys.h"
#include "launch/own_files.h"
#include "load/inject.h"
#include "load/locations.h"

bool inside_guarded_tree(void)
{
    return variable(FROZEN_PREFIX "0") != NULL;
}

static void add_to_digest(void *context, const char *text, size_t length)
{
    digest_add(context, text, length);
}

static const char *choose_log(struct plan *plan)
{
    struct arena *arena = &plan->invocation->arena;
    char name[64];
    plan->default_log = !plan->invocation->log;
    if (!plan->default_log) {
        const char *here = real_path(arena, ".");
        return join_path(arena, here ? here : ".", plan->invocation->log);
    }
    snprintf(name, sizeof name, "%s.jsonl", plan->launch.id);
    return join_path(arena, state_directory(arena), name);
}

bool plan_load(struct plan *plan, struct invocation *invocation, enum layer layer)
{
    struct arena *arena = &invocation->arena;
    struct launch *launch = &plan->launch;
    if (invocation->operand_count == 0) {
        usage_error(invocation->command, "%s needs a command to run, as in 'agentguard %s -- make'",
                    invocation->command->name, invocation->command->name);
        return false;
    }
    if (inside_guarded_tree()) {
        say("agentguard cannot be nested: this process is already guarded, and the outer policy "
            "holds for all its descendants. Run the command directly, or start from outside.");
        return false;
    }
    plan->invocation = invocation;
    plan->argv = invocation->operands;
    *launch = (struct launch){.layer = layer,
                              .id = launch_new_id(arena),
                              .library = own_shim(arena),
                              .log_all = invocation->log_all,
                              .quiet = invocation->quiet};
    launch->log = choose_log(plan);
    struct digest digest;
    digest_begin(&digest);
    struct load_options options = invocation->load;
    options.saw_source = add_to_digest;
    options.context = &digest;
    bool loaded = launch->library && launch_load(launch, options, own_program(arena), arena);
    digest_end(&digest, plan->policy_digest);
    return loaded;
}

/* Shells and REPLs keep their history in the home directory, and each would draw a denial. */
static const char *const history_variables[] = {"HISTFILE", "LESSHISTFILE", "PYTHON_HISTORY",
                                                "NODE_REPL_HISTORY"};

static char **add_private_histories(char **next, const struct policy *policy, struct arena *arena)
{
    for (size_t i = 0; policy->private_tmp && i < COUNT(history_variables); i++) {
        const char *name = history_variables[i];
        if (decide_variable(policy, name).rule)
            continue;
        size_t size = 2 * strlen(name) + strlen(policy->private_tmp) + sizeof "=/.";
        snprintf(*next++ = arena_take(arena, size), size, "%s=%s/.%s", name, policy->private_tmp,
                 name);
    }
    return next;
}

static char **listed_variables(const struct policy *policy, struct arena *arena)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = arena_take(arena, (count + COUNT(history_variables) + 1) * sizeof *kept),
         **next = kept;
    for (size_t i = 0; i < count; i++) {
        char *name = arena_copy(arena, environ[i]);
        *strchrnul(name, '=') = '\0';
        /* The user's own preloads survive unless a rule removes them. */
        struct verdict verdict = decide_variable(policy, name);
        if (verdict.answer == ANSWER_ALLOW || (!verdict.rule && strcmp(name, "LD_PRELOAD") == 0))
            *next++ = environ[i];
    }
    if (isatty(STDIN_FILENO))
        add_private_histories(next, policy, arena);
    return kept;
}

bool plan_commit(struct plan *plan)
{
    struct arena *arena = &plan->invocation->arena;
    const struct launch *launch = &plan->launch;
    struct frozen frozen;
    if (!freeze(&frozen, launch, arena) || (plan->default_log && !make_state_directory(arena)) ||
        !launch_create_files(launch))
        return false;
    plan->environment = environ;
    if (plan->observing)
        return true;
    struct injection injection = {&frozen, launch->library, true,
                                  private_tmp_entry(&launch->policy, arena)};
    char **listed = listed_variables(&launch->policy, arena);
    plan->environment =
        injection_apply(&injection, listed, arena_take(arena, injection_size(&injection, listed)));
    return true;
}

bool load_for_inspection(struct launch *launch, struct invocation *invocation)
{
    struct arena *arena = &invocation->arena;
    struct frozen frozen;
    const char *named = invocation->load.file;
    if ((!named || named == variable("AGENTGUARD_POLICY")) && !invocation->load.profile_count &&
        frozen_find(&frozen, environ, arena) && thaw(launch, &frozen, arena))
        return true;
    *launch = (struct launch){.id = launch_new_id(arena),
                              .library = own_library_file(arena, "libagentguard.so"),
                              .log = ""};
    return launch_load(launch, invocation->load, own_program(arena), arena);
}
