#include "tools/init/starter.h"

#include <strings.h>

#include "util/output.h"

static bool includes(const struct starter *starter, const char *profile)
{
    return name_position(profile, starter->included, starter->included_count) >= 0;
}

static void include(struct starter *starter, const char *profile)
{
    if (!includes(starter, profile) && strcasecmp(profile, "default") != 0)
        starter->included[starter->included_count++] = profile;
}

void starter_choose(struct starter *starter, const struct load_options *asked, struct arena *arena)
{
    starter->included = arena_take(arena, (TOOL_COUNT + asked->profile_count) * sizeof(char *));
    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (starter->survey.evidence[i] && tools[i].kind == TOOL_LOCAL)
            include(starter, tools[i].profile);
    for (size_t i = 0; i < asked->profile_count; i++)
        include(starter, asked->profiles[i]);
}

bool starter_suggests(const struct starter *starter, size_t tool)
{
    return starter->survey.evidence[tool] && !includes(starter, tools[tool].profile);
}

static void print_includes(FILE *stream, const struct starter *starter)
{
    fputs("; system programs, the workspace and a private temporary directory; no secrets\n"
          "include = default\n",
          stream);
    for (size_t i = 0; i < starter->included_count; i++)
        fprintf(stream, "include = %s\n", starter->included[i]);
    fputs("\n; An agent's profile opens its API and passes on its key.\n", stream);
    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (tools[i].kind == TOOL_AGENT && !includes(starter, tools[i].profile))
            fprintf(stream, "; include = %s\n", tools[i].profile);
}

static void print_download_hosts(FILE *stream, const struct starter *starter)
{
    for (size_t i = 0; i < TOOL_COUNT; i++) {
        if (!tools[i].hosts[0] || !includes(starter, tools[i].profile))
            continue;
        fprintf(stream, "; to download %s packages\n", tools[i].profile);
        for (const char *const *host = tools[i].hosts; *host; host++)
            fprintf(stream, "; connect = %s:443\n", *host);
    }
}

void print_starter(FILE *stream, const struct starter *starter)
{
    fputs("; A starting policy for ", stream);
    print_visible(stream, starter->workspace);
    fputs(
        "\n; 'agentguard profiles NAME' prints a profile, and 'man agentguard-policy' the rules.\n"
        "[policy]\nversion = 1\n",
        stream);
    print_includes(stream, starter);
    fputs("\n[allow]\n", stream);
    print_download_hosts(stream, starter);
    fputs("; a development server\n"
          "; listen = localhost:3000\n"
          "; connect = localhost:3000\n"
          "\n[ask]\n"
          "; command = git push\n"
          "\n[deny]\n"
          "; read = **/*.pem\n",
          stream);
}
