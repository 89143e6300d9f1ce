#include "tools/runs/project.h"

#include "load/locations.h"

/* A run's id gives its start only to the second. */
#define SLACK INT64_C(1000000000)

bool is_workspace_of(const struct known_run *run, const char *path, const struct file_state *state)
{
    if (run->identity && run->identity->mode)
        return same_inode(run->identity, state);
    return strcmp(run->workspace, path) == 0 && state->born <= run->began + SLACK;
}

const char *current_place(struct arena *arena)
{
    const char *named = variable("AGENTGUARD_WORKSPACE");
    return real_path(arena, named ? named : ".");
}

/* A directory that has taken the path of a project's hides the projects above it. */
static bool mark_runs_of(const char *path, struct known_run *runs, size_t count)
{
    struct file_state state;
    bool found = false;
    state_of_path(path, &state);
    for (struct known_run *run = runs; run < runs + count; run++) {
        run->in_project = is_workspace_of(run, path, &state);
        found |= run->in_project || strcmp(run->workspace, path) == 0;
        if (run->in_project)
            run->workspace = path;
    }
    return found;
}

void mark_project(struct known_run *runs, size_t count, struct arena *arena)
{
    const char *path = current_place(arena);
    while (path && !mark_runs_of(path, runs, count) && path[1])
        path = directory_of(arena, path);
}
