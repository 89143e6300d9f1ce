/*
 * What changes between judging an open and making it. The gap is too short for a scenario to hit,
 * so these tests take the two steps themselves.
 */
#include <errno.h>
#include <pty.h>
#include <signal.h>
#include <sys/wait.h>

#include "audit/audit.h"
#include "enforce/boundary.h"
#include "enforce/files.h"
#include "launch/process.h"
#include "support.h"
#include "watch/ledger.h"

static struct notice notice;

/* As if this process were the target, and had asked to read `path`. */
static void judge_read(const char *path)
{
    static struct plan plan;
    static char *no_arguments[] = {NULL};
    const struct policy *policy = load("[allow]\nread = /proc\nread = /dev/pts\n");
    plan = (struct plan){.launch = {.policy = *policy, .layer = LAYER_RUN, .log = "/dev/null"},
                         .argv = no_arguments};
    assert_true(audit_open(&plan));
    ledger_open(&plan.launch);
    notice = (struct notice){.thread = getpid(),
                             .viewpoint = {.thread = getpid(), .process_of = process_of_thread},
                             .judgement = {.policy = policy, .viewpoint = &notice.viewpoint}};
    call_decode(&notice.call, call_row_for(SYS_openat), (long[6]){AT_FDCWD, (long)path, O_RDONLY});
    assert_int_equal(judge_file_call(&notice.judgement, &notice.call), 0);
    assert_null(judgement_objection(&notice.judgement));
}

static void a_pid_that_has_passed_outside_is_not_opened(UNUSED_STATE)
{
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    boundary_set_keeper(getpid());
    judge_read(format("/proc/%d/environ", child));
    int verdict = boundary_check_open(&notice), while_inside = open_for_target(&notice);
    boundary_set_keeper(child);
    int once_outside = open_for_target(&notice);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_int_equal(verdict, 0);
    assert_int_equal(close(while_inside), 0);
    assert_int_equal(-once_outside, EACCES);
}

static void an_outside_terminal_that_has_appeared_is_not_handed_over(UNUSED_STATE)
{
    int master, slave;
    char name[PATH_MAX];
    assert_int_equal(openpty(&master, &slave, name, NULL, NULL), 0);
    judge_read(name);
    notice.judgement.places[0].status = (struct stat){0}; /* the name was still free */
    assert_int_equal(boundary_check_open(&notice), 0);
    assert_null(judgement_objection(&notice.judgement));
    assert_int_equal(close(judgement_open(&notice.judgement, O_RDONLY | O_NOCTTY, 0)), 0);
    assert_int_equal(-open_for_target(&notice), EACCES);
    assert_int_equal(close(master) || close(slave), 0);
}

RUN_TESTS(TEST(a_pid_that_has_passed_outside_is_not_opened),
          TEST(an_outside_terminal_that_has_appeared_is_not_handed_over))
