#include "load/profiles.h"
#include "cli/command.h"
#include "cli/output.h"
#include "load/suggest.h"

/* A profile's first line is a comment that says what it is for. */
static const char *summary_of(struct arena *arena, size_t profile)
{
    char *summary = arena_copy(arena, profile_texts[profile]);
    summary[strcspn(summary, "\n")] = '\0';
    return summary + strspn(summary, "; ");
}

static void print_profile_json(struct arena *arena, size_t profile)
{
    fputs("{\"v\":1", stdout);
    print_json_field(stdout, "name", profile_names[profile]);
    print_json_field(stdout, "summary", summary_of(arena, profile));
    print_json_field(stdout, "text", profile_texts[profile]);
    putchar('}');
}

static void list_as_json(struct arena *arena)
{
    fputs("{\"v\":1,\"profiles\":[", stdout);
    for (size_t i = 0; i < profile_count; i++) {
        fputs(i ? "," : "", stdout);
        print_profile_json(arena, i);
    }
    puts("]}");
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
    if (invocation->json)
        print_profile_json(&invocation->arena, (size_t)position);
    fputs(invocation->json ? "\n" : profile_texts[position], stdout);
    return 0;
}

static int profiles_main(struct invocation *invocation)
{
    if (invocation->operand_count > 1)
        return usage_error(invocation->command, "profiles takes one name at most");
    if (invocation->operand_count == 1)
        return show_profile(invocation, invocation->operands[0]);
    (invocation->json ? list_as_json : list_as_text)(&invocation->arena);
    return 0;
}

const struct command command_profiles = {
    .name = "profiles",
    .rank = 75,
    .operands = "[NAME]",
    .summary = "list the built-in profiles, or print one",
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
