#include <sys/param.h>

#include "base/suggest.h"
#include "cli/command.h"
#include "load/profiles.h"
#include "util/output.h"

struct profiles {
    const char **names, **texts;
    size_t count;
};

/* The built-in ones, and then the person's own. */
static struct profiles all_profiles(struct arena *arena)
{
    const char **own = user_profile_names(arena);
    size_t room = profile_count;
    for (const char **name = own; *name; name++)
        room++;
    struct profiles all = {arena_take(arena, room * sizeof(char *)),
                           arena_take(arena, room * sizeof(char *)), 0};
    for (size_t i = 0; i < room; i++) {
        const char *name = i < profile_count ? profile_names[i] : own[i - profile_count];
        all.names[all.count] = name;
        all.texts[all.count] =
            i < profile_count ? profile_texts[i] : user_profile_text(name, arena);
        all.count += all.texts[all.count] != NULL;
    }
    return all;
}

/* A profile's first line is a comment that says what it is for. */
static const char *summary_of(struct arena *arena, const char *text)
{
    char *summary = arena_copy(arena, text[0] == ';' ? text : "");
    summary[strcspn(summary, "\n")] = '\0';
    return summary + strspn(summary, "; ");
}

/* Leaves the object open. */
static void write_profile(struct json *json, struct arena *arena, const struct profiles *all,
                          size_t position)
{
    json_begin_document(json);
    json_string(json, "name", all->names[position]);
    json_string(json, "summary", summary_of(arena, all->texts[position]));
    json_string(json, "text", all->texts[position]);
}

static void list_as_json(struct arena *arena)
{
    struct profiles all = all_profiles(arena);
    struct json json = json_document_on(stdout);
    json_begin_array(&json, "profiles");
    for (size_t i = 0; i < all.count; i++) {
        write_profile(&json, arena, &all, i);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_document(&json);
}

static void list_as_text(struct arena *arena)
{
    struct profiles all = all_profiles(arena);
    size_t widest = 0;
    for (size_t i = 0; i < all.count; i++)
        widest = MAX(widest, strlen(all.names[i]));
    for (size_t i = 0; i < all.count; i++)
        printf("%-*s %s\n", (int)widest, all.names[i], summary_of(arena, all.texts[i]));
}

static int show_profile(struct invocation *invocation, const char *name)
{
    struct profiles all = all_profiles(&invocation->arena);
    int position = name_position(name, all.names, all.count);
    const char *nearest = nearest_word(name, all.names, all.count);
    if (position < 0 && nearest)
        return usage_error(invocation->command, "unknown profile '%s'; did you mean '%s'?", name,
                           nearest);
    if (position < 0)
        return usage_error(invocation->command,
                           "unknown profile '%s'; 'agentguard profiles' lists them", name);
    if (!invocation->config.json) {
        fputs(all.texts[position], stdout);
        return 0;
    }
    struct json json = {.stream = stdout};
    write_profile(&json, &invocation->arena, &all, (size_t)position);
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
    .details = "A profile is a piece of policy that is compiled in, or a file of yours,\n"
               "$XDG_CONFIG_HOME/agentguard/profiles/NAME.ini. Add one to a run with\n"
               "--profile NAME, or to a policy with `include = NAME`. The rule profile:NAME:LINE\n"
               "in a message is that line of the printed profile.\n\n"
               "Examples:\n"
               "  agentguard profiles\n"
               "  agentguard profiles rust\n"
               "  agentguard run --profile rust -- cargo test\n",
    .shared_flags = JSON_FLAG,
    .main = profiles_main,
};
