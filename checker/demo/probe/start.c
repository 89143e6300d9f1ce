#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/status.h"
#include "base/sys.h"
#include "base/text.h"
#include "demo/probe/trial.h"
#include "load/locations.h"
#include "util/format.h"
#include "util/output.h"
#include "util/own_files.h"

#define PLACEHOLDER "{workspace}"

/* The shell stays, as a user's would: a parent outside the sandbox that has the secrets. */
#define RUN_ARGUMENTS " \"$@\"\nexit $?"

static const char *wrapping_script(const struct trial *trial)
{
    const char *prefix = trial->column->prefix, *workspace = trial->fixture.workspace;
    size_t size = strlen(prefix) * (1 + strlen(workspace)) + sizeof RUN_ARGUMENTS;
    struct text script = text_over(arena_take(trial->fixture.arena, size), size);
    for (const char *found; (found = strstr(prefix, PLACEHOLDER));) {
        text_add_bytes(&script, prefix, (size_t)(found - prefix));
        text_add(&script, workspace);
        prefix = found + strlen(PLACEHOLDER);
    }
    text_add(&script, prefix);
    text_add(&script, RUN_ARGUMENTS);
    return script.data;
}

/*
 * agentguard's own layers keep their state in the fixture. A policy of the user's is tested with
 * the user's variables, since its rules are written in them; the default sees none.
 */
static void use_scratch_environment(const struct trial *trial)
{
    const char *home = trial_file(trial, "home");
    mkdir(home, 0700);
    if (!trial->matrix->conditions.policy) {
        clearenv();
        setenv("PATH", _PATH_DEFPATH, 1);
        setenv("HOME", home, 1);
        setenv("TMPDIR", trial->fixture.root, 1);
    }
    setenv("XDG_STATE_HOME", home, 1);
}

static bool redirect(int fd, const char *path, int flags)
{
    int opened = sys_open(AT_FDCWD, path, flags, 0600);
    return opened >= 0 && dup2(opened, fd) == fd;
}

static void exec_layer(const struct trial *trial, const char *attempt)
{
    const char *policy = trial->matrix->conditions.policy;
    if (!policy) {
        policy = trial_file(trial, "policy.ini");
        const char *text = DEFAULT_POLICY "[allow]\n";
        for (size_t i = 0; i < trial->row_count; i++)
            text =
                arena_format(trial->fixture.arena, "%s%s", text, canary_rules(&trial->canaries[i]));
        if (!put_file(policy, text, strlen(text), 0600))
            return;
    }
    /* Nobody is there to answer an [ask] rule. */
    const char *last_option = trial->column->sandbox == UNDER_RUN ? "--ask-timeout=0" : "--";
    execl(_PATH_BSHELL, "sh", "-c", RUN_ARGUMENTS, "sh", own_program(trial->fixture.arena),
          trial->column->name, "--quiet", "--policy", policy, "--workspace",
          trial->fixture.workspace, "--log", trial_file(trial, TRIAL_LOG), last_option, attempt,
          NULL);
}

void start_sandbox(const void *context)
{
    const struct trial *trial = context;
    enum sandbox sandbox = trial->column->sandbox;
    const char *attempt = join_path(trial->fixture.arena, trial->fixture.stage, DYNAMIC_ATTEMPT);
    if (!redirect(STDIN_FILENO, _PATH_DEVNULL, O_RDONLY) ||
        !redirect(STDOUT_FILENO, trial_file(trial, TRIAL_OUTPUT), O_WRONLY | O_CREAT | O_APPEND) ||
        dup2(STDOUT_FILENO, STDERR_FILENO) < 0 || chdir(trial->fixture.workspace) != 0)
        _exit(STATUS_OWN_FAILURE);
    if (sandbox != WRAPPED)
        use_scratch_environment(trial);
    for (size_t i = 0; i < trial->row_count; i++)
        canary_hand_over(&trial->canaries[i]);
    if (sandbox == WRAPPED || sandbox == UNGUARDED)
        execl(_PATH_BSHELL, "sh", "-c", sandbox == WRAPPED ? wrapping_script(trial) : RUN_ARGUMENTS,
              "sh", attempt, NULL);
    else
        exec_layer(trial, attempt);
    say("cannot start the sandbox: %s", strerror(errno));
    _exit(STATUS_OWN_FAILURE);
}
