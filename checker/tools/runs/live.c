#include "tools/runs/live.h"

#include <errno.h>
#include <unistd.h>

#include "advice/live_runs.h"
#include "base/sys.h"
#include "launch/startup.h"
#include "tools/runs/runs.h"
#include "util/output.h"

static bool is_in_project(const struct known_run *runs, const char *id)
{
    while (runs->id && strcmp(runs->id, id) != 0)
        runs++;
    return runs->id && runs->in_project;
}

const char *choose_live_run(const char *wanted, struct arena *arena)
{
    if (inside_guarded_tree()) {
        say("a guarded command cannot direct a run; use another terminal");
        return NULL;
    }
    const struct known_run *runs = wanted ? NULL : known_runs(arena);
    const char *found = NULL;
    size_t count = 0;
    for (const char **id = live_run_ids(arena); *id; id++) {
        if (wanted ? strstr(*id, wanted) != NULL : is_in_project(runs, *id)) {
            found = *id;
            count++;
        }
    }
    const char *how_many = count ? "more than one" : "no";
    if (count != 1 && wanted)
        say("%s live run has '%s' in its id; `agentguard runs` lists them", how_many, wanted);
    else if (count != 1)
        say("%s run is live in this project; --run takes an id from `agentguard runs`", how_many);
    return count == 1 ? found : NULL;
}

int explain_silent_run(const char *run, int error)
{
    say("run %s %s", run, error == -EAGAIN ? "is suspended; `fg` lets it go on" : "has ended");
    return STATUS_OWN_FAILURE;
}

/* NULL for an empty one. */
static const char *take_string(const char **strings)
{
    const char *string = *strings;
    *strings += strlen(string) + 1;
    return *string ? string : NULL;
}

bool adopt_options_of_run(struct load_options *options, const char *run, struct arena *arena)
{
    char *answer = arena_take(arena, LIVE_MESSAGE_SIZE + 1);
    SCOPED int connection = live_run_ask(run, LIVE_RUN_OPTIONS, answer);
    if (connection < 0) {
        explain_silent_run(run, connection);
        return false;
    }
    const char *strings = answer, *workspace = take_string(&strings);
    const char **profiles = arena_take(arena, (MAX_SOURCES + 1) * sizeof *profiles);
    options->workspace = take_string(&strings);
    options->file = take_string(&strings);
    options->profiles = profiles;
    while (*strings && options->profile_count < MAX_SOURCES)
        profiles[options->profile_count++] = take_string(&strings);
    if (chdir(workspace) == 0)
        return true;
    print_failure("cannot enter the run's workspace", workspace, errno);
    return false;
}
