#include "tools/runs/project.h"

#include <limits.h>
#include <stdio.h>

#include "load/locations.h"

bool is_workspace_of(const struct known_run *run, const char *path, const struct file_state *state)
{
    char member[2 * PATH_MAX];
    struct file_state witness;
    bool has_identity = run->identity && run->identity->mode;
    if (has_identity && !*run->witness)
        return same_inode(run->identity, state);
    if (has_identity && snprintf(member, sizeof member, "%s%s", path, run->witness) > 0 &&
        state_of_path(member, &witness) == 0 && same_inode(run->identity, &witness))
        return true;
    return strcmp(run->workspace, path) == 0 && state->born <= run->began;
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
