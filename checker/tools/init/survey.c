#include "tools/init/survey.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "load/locations.h"
#include "path/glob.h"

const struct tool tools[TOOL_COUNT] = {
    {"git", TOOL_LOCAL, ".git", {NULL}},
    {"c", TOOL_LOCAL, "CMakeLists.txt meson.build configure.ac *.c *.cc *.cpp", {NULL}},
    {"go", TOOL_LOCAL, "go.mod go.work", {"proxy.golang.org", "sum.golang.org"}},
    {"node", TOOL_LOCAL, "package.json", {"registry.npmjs.org"}},
    {"python",
     TOOL_LOCAL,
     "pyproject.toml setup.cfg requirements*.txt Pipfile *.py",
     {"pypi.org", "files.pythonhosted.org"}},
    {"rust", TOOL_LOCAL, "Cargo.toml", {"index.crates.io", "static.crates.io"}},
    {"aider", TOOL_AGENT, ".aider*", {NULL}},
    {"claude-code", TOOL_AGENT, "CLAUDE.md .claude", {NULL}},
    {"codex", TOOL_AGENT, "AGENTS.md .codex", {NULL}},
    {"gemini-cli", TOOL_AGENT, "GEMINI.md .gemini", {NULL}},
};

/* These hold other people's code, or build output. */
static const char skipped_directories[] = ".* node_modules vendor third_party target build* venv";

static bool matches_any(const char *patterns, const char *name)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        if (glob_match(patterns, length, name, strlen(name)))
            return true;
        patterns += length + strspn(patterns + length, " ");
    }
    return false;
}

/* `directory` is relative to the workspace, and NULL for the workspace itself. */
static void note_file(struct survey *survey, const char *directory, const char *name,
                      struct arena *arena)
{
    for (size_t i = 0; i < TOOL_COUNT; i++)
        if (!survey->evidence[i] && matches_any(tools[i].markers, name))
            survey->evidence[i] =
                directory ? join_path(arena, directory, name) : arena_copy(arena, name);
}

static int survey_directory(struct survey *survey, const char *workspace, const char *directory,
                            struct arena *arena)
{
    struct dirent **entries;
    const char *path = directory ? join_path(arena, workspace, directory) : workspace;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return -errno;
    for (int i = 0; i < count; i++)
        note_file(survey, directory, entries[i]->d_name, arena);
    for (int i = 0; i < count; i++) {
        const struct dirent *entry = entries[i];
        bool may_be_directory = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        if (!directory && may_be_directory && !matches_any(skipped_directories, entry->d_name))
            survey_directory(survey, workspace, entry->d_name, arena);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

int survey_project(struct survey *survey, const char *workspace, struct arena *arena)
{
    *survey = (struct survey){0};
    return survey_directory(survey, workspace, NULL, arena);
}
