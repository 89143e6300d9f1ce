#include "approval/approver.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/launch.h"
#include "util/output.h"
#include "util/subreaper.h"

struct consultation {
    const struct outside_program *approver;
    int input, output;
};

static void become_approver(const void *context)
{
    const struct consultation *consultation = context;
    const struct outside_program *approver = consultation->approver;
    if (terminal_is_drawn_on(STDERR_FILENO))
        dup2(sys_open(AT_FDCWD, "/dev/null", O_WRONLY, 0), STDERR_FILENO);
    outside_program_exec(approver, consultation->input, consultation->output, NULL);
    print_failure("cannot run the approver", approver->path, errno);
    raise(SIGKILL); /* an exit status would be taken for its answer */
}

/* Only a status of 0 allows. A word on stdout can then make the answer last. */
static enum choice verdict_of(const struct outside_program *approver, struct inquiry *inquiry,
                              int status, int output)
{
    char word[ANSWER_SIZE] = "";
    if (WIFSIGNALED(status)) {
        say("the approver %s was ended by signal %d", approver->path, WTERMSIG(status));
        return CHOICE_NOBODY;
    }
    if (WEXITSTATUS(status) != 0)
        return CHOICE_NO;
    if (pread(output, word, sizeof word - 1, 0) > 0)
        word[strcspn(word, "\r\n")] = '\0';
    enum choice choice = choice_parse(word, inquiry->directory);
    return choice == CHOICE_PENDING ? CHOICE_ONCE : choice;
}

static enum choice await(const struct subreaper *subreaper, const struct consultation *consultation,
                         struct inquiry *inquiry)
{
    enum choice choice;
    int status;
    while ((choice = inquiry_state(inquiry)) == CHOICE_PENDING) {
        if (!wait_briefly(subreaper->channel, POLLIN))
            continue;
        if (!subreaper_next_status(subreaper, &status))
            return CHOICE_NOBODY;
        if (WIFEXITED(status) || WIFSIGNALED(status))
            return verdict_of(consultation->approver, inquiry, status, consultation->output);
    }
    return choice;
}

/* Under a subreaper: away from the command's terminal, and ended even if the supervisor is killed.
 */
static enum choice consult(const struct consultation *consultation, struct inquiry *inquiry)
{
    struct subreaper subreaper;
    if (!subreaper_start_session(&subreaper, become_approver, consultation)) {
        print_failure("cannot run the approver", consultation->approver->path, errno);
        return CHOICE_NOBODY;
    }
    enum choice choice = await(&subreaper, consultation, inquiry);
    subreaper_end_all(&subreaper);
    TEMP_FAILURE_RETRY(waitpid(subreaper.pid, NULL, 0));
    sys_close(subreaper.channel);
    return choice;
}

/* Files rather than pipes, so that an approver that reads or writes too little blocks nobody. */
enum choice approver_ask(const struct outside_program *approver, struct inquiry *inquiry)
{
    SCOPED int input = memfd_create("question", MFD_CLOEXEC);
    SCOPED int output = memfd_create("answer", MFD_CLOEXEC);
    if (input >= 0 && output >= 0 &&
        pwrite(input, inquiry->json, inquiry->json_length, 0) == (ssize_t)inquiry->json_length)
        return consult(&(struct consultation){approver, input, output}, inquiry);
    print_failure("cannot run the approver", approver->path, errno);
    return CHOICE_NOBODY;
}
