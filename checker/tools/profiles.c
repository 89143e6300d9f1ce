#include "load/profiles.h"
#include "base/suggest.h"
#include "cli/command.h"
#include "util/output.h"

/* A profile's first line is a comment that says what it is for. */
static const char *summary_of(struct arena *arena, size_t profile)
{
    char *summary = arena_copy(arena, profile_texts[profile]);
    summary[strcspn(summary, "\n")] = '\0';
    return summary + strspn(summary, "; ");
}

/* Leaves the object open. */
static void write_profile(struct json *json, struct arena *arena, size_t profile)
{
    json_begin_document(json);
    json_string(json, "name", profile_names[profile]);
    json_string(json, "summary", summary_of(arena, profile));
    json_string(json, "text", profile_texts[profile]);
}

static void list_as_json(struct arena *arena)
{
    struct json json = json_document_on(stdout);
    json_begin_array(&json, "profiles");
    for (size_t i = 0; i < profile_count; i++) {
        write_profile(&json, arena, i);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
}

static void list_as_text(struct arena *arena)
{
    for (size_t i = 0; i < profile_count; i++)
        printf("%-12s %s\n", profile_names[i], summary_of(arena, i));
}

static int show_profile(struct invocation *invocation, const char *name)
{
    int position = name_position(name, profile_names, profile_count);
    const char *nearest = nearest_word(name, profile_names, profile_count);
    if (position < 0 && nearest)
        return usage_error(invocation->command, "unknown profile '%s'; did you mean '%s'?", name,
                           nearest);
    if (position < 0)
        return usage_error(invocation->command,
                           "unknown profile '%s'; 'agentguard profiles' lists them", name);
    if (!invocation->config.json) {
        fputs(profile_texts[position], stdout);
        return 0;
    }
    struct json json = {.stream = stdout};
    write_profile(&json, &invocation->arena, (size_t)position);
    json_end_document(&json);
    return 0;
}

static int profiles_main(struct invocation *invocation)
{
    if (invocation->operand_count > 1)
        return usage_error(invocation->command, "profiles takes one name at most");
    if (invocation->operand_count == 1)
        return show_profile(invocation, invocation->operands[0]);
    (invocation->config.json ? list_as_json : list_as_text)(&invocation->arena);
    return 0;
}

const struct command command_profiles = {
    .name = "profiles",
    .operands = "[NAME]",
    .details = "A profile is a piece of policy that is compiled in. Add one to a run with\n"
               "--profile NAME, or to a policy with `include = NAME`. The rule profile:NAME:LINE\n"
               "in a message is that line of the printed profile.\n\n"
               "Examples:\n"
               "  agentguard profiles\n"
               "  agentguard profiles rust\n"
               "  agentguard run --profile rust -- cargo test\n",
    .shared_flags = JSON_FLAG,
    .main = profiles_main,
};
