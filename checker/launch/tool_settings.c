#include "launch/tool_settings.h"

#include "load/locations.h"
#include "load/profiles.h"
#include "policy/decide.h"
#include "util/format.h"

static void set(char **environment, const char *name, const char *value, struct arena *arena)
{
    const char *prefix = arena_format(arena, "%s=", name);
    while (*environment && !starts_with(*environment, prefix))
        environment++;
    if (!*environment)
        environment[1] = NULL;
    *environment = arena_format(arena, "%s%s", prefix, value);
}

/* Without the second option the JVM keeps its counters in /tmp, whatever the first says. */
const char *java_options(const char *tmpdir, struct arena *arena)
{
    const char *own = variable("JAVA_TOOL_OPTIONS"), *quote = strpbrk(tmpdir, " \t'") ? "\"" : "";
    if (strchr(tmpdir, '"'))
        return NULL;
    return arena_format(arena, "-Djava.io.tmpdir=%s%s%s -XX:+PerfDisableSharedMem%s%s", quote,
                        tmpdir, quote, own ? " " : "", own ? own : "");
}

static bool may_set(const struct policy *policy, const char *profile, const char *name)
{
    return name_position(profile, policy->sources, policy->source_count) >= 0 &&
           decide_variable(policy, name).answer == ANSWER_ALLOW;
}

void add_tool_settings(char **environment, const struct policy *policy, struct arena *arena)
{
    static const char java[] = "JAVA_TOOL_OPTIONS", gradle[] = "GRADLE_OPTS",
                      npm[] = "npm_config_update_notifier";
    const char *options = policy->private_tmp ? java_options(policy->private_tmp, arena) : NULL;
    if (options && may_set(policy, PROFILE_PREFIX "java", java))
        set(environment, java, options, arena);
    /* The run would wait hours for the daemon, and builds outside would be handed to it. */
    const char *own = variable(gradle);
    if (may_set(policy, PROFILE_PREFIX "java", gradle))
        set(environment, gradle,
            arena_format(arena, "-Dorg.gradle.daemon=false %s", own ? own : ""), arena);
    /* Even `npm test` would ask the registry for a newer npm, which it could not install. */
    if (!variable(npm) && may_set(policy, PROFILE_PREFIX "node", npm))
        set(environment, npm, "false", arena);
}
