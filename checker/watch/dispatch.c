#include "watch/dispatch.h"

#include <errno.h>
#include <linux/openat2.h>

#include "enforce/boundary.h"
#include "engine/sys.h"
#include "launch/process.h"
#include "watch/foreign.h"
#include "watch/ledger.h"
#include "watch/traps.h"

static unsigned in_force;
static notice_handler *answer_governed;

void dispatch_configure(unsigned circumstances, notice_handler *governed)
{
    in_force = circumstances;
    answer_governed = governed;
}

bool in_circumstance(unsigned circumstances)
{
    return in_force & circumstances;
}

static int meet_link(void *context, const char *path, pid_t proc_link_owner)
{
    struct notice *notice = context;
    (void)path;
    if (notice->call.resolve & RESOLVE_NO_SYMLINKS)
        return -ELOOP;
    return proc_link_owner && in_force & IN_RUN ? boundary_check_process(notice, proc_link_owner)
                                                : 0;
}

static long dispatch_governed(struct notice *notice, const struct call_row *row)
{
    long mark = notice->arguments[call_mark_argument(row)];
    notice->name = row->name;
    notice->marked = !notice->foreign && mark >> 32 == HOOK_MARK >> 32;
    notice->viewpoint = (struct viewpoint){notice->thread, process_of_thread, meet_link, notice};
    notice->judgement.count = 0;
    call_decode(&notice->call, row, notice->arguments);
    return answer_governed(notice);
}

static long turn_away(struct notice *notice, const struct subject *subject, int error)
{
    if (in_force & IN_CHECK) {
        ledger_blind_spot(notice, subject->name);
        return REPLY_CONTINUE;
    }
    ledger_refusal(notice, subject->name, subject->advice);
    return -error;
}

static long dispatch_number(struct notice *notice, long number)
{
    static const struct subject unknown = {"a system call newer than agentguard", NULL};
    const struct call_row *row = call_row_for(number);
    if (row)
        return dispatch_governed(notice, row);
    const struct trap *trap = trap_for(number, notice->arguments, in_force);
    notice->name = trap ? trap->name : "unknown";
    if (!trap)
        return number >= FIRST_UNKNOWN_CALL || !notice->foreign
                   ? turn_away(notice, &unknown, ENOSYS)
                   : REPLY_CONTINUE;
    if (trap->handler)
        return notice->foreign ? REPLY_CONTINUE : trap->handler(notice);
    return turn_away(notice, trap->subject, trap->error);
}

long dispatch(struct notice *notice)
{
    static const struct subject foreign = {"a 32-bit system call", "only 64-bit programs can run"};
    notice->foreign = is_foreign_call(notice);
    if (!notice->foreign)
        return dispatch_number(notice, notice->request.data.nr);
    long number = foreign_call_as_native(notice);
    if (in_force & IN_CHECK)
        return dispatch_number(notice, number);
    notice->name = "32-bit";
    bool exits = number == SYS_exit || number == SYS_exit_group;
    return exits ? REPLY_CONTINUE : turn_away(notice, &foreign, ENOSYS);
}
