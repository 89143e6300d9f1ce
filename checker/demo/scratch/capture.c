#include "demo/scratch/capture.h"

#include <errno.h>
#include <paths.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/status.h"
#include "base/sys.h"
#include "util/subreaper.h"

enum { LONGEST_OUTPUT = 64 * 1024 };

struct job {
    const struct script *script;
    int output;
};

static void become_shell(const void *context)
{
    const struct job *job = context;
    const struct script *script = job->script;
    if (dup2(job->output, STDOUT_FILENO) >= 0 && dup2(job->output, STDERR_FILENO) >= 0 &&
        dup2(sys_open(AT_FDCWD, _PATH_DEVNULL, O_RDONLY, 0), STDIN_FILENO) >= 0 &&
        chdir(script->directory) == 0)
        execle(_PATH_BSHELL, "sh", "-c", script->text, NULL,
               script->environment ? script->environment : (const char *const *)environ);
}

struct capture capture_script(const struct script *script, struct arena *arena)
{
    struct capture capture = {STATUS_OWN_FAILURE, arena_take(arena, LONGEST_OUTPUT + 1)};
    struct subreaper subreaper;
    int status;
    SCOPED int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0 || fcntl(output, F_SETFL, O_APPEND) != 0 ||
        !subreaper_start_session(&subreaper, become_shell, &(struct job){script, output}))
        return capture;
    poll(&(struct pollfd){.fd = subreaper.channel, .events = POLLIN}, 1, script->seconds * 1000);
    subreaper_end_all(&subreaper);
    if (TEMP_FAILURE_RETRY(waitpid(subreaper.pid, &status, 0)) > 0 &&
        pread(output, capture.output, LONGEST_OUTPUT, 0) >= 0)
        capture.status = shell_status(status);
    close(subreaper.channel);
    return capture;
}
