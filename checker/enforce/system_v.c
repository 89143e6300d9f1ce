#include "enforce/system_v.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/ipc.h>

#include "enforce/credentials.h"
#include "engine/sys.h"
#include "watch/ledger.h"

enum object { MEMORY, QUEUE, SEMAPHORES, OBJECT_KINDS };
enum { SLOTS = 32768 }; /* an id is the kernel's slot plus a multiple of this */

/* Each id plus one. */
static atomic_uint made_inside[OBJECT_KINDS][SLOTS];

static enum object object_of(const struct notice *notice)
{
    return starts_with(notice->name, "shm")   ? MEMORY
           : starts_with(notice->name, "msg") ? QUEUE
                                              : SEMAPHORES;
}

static int check_inside(struct notice *notice, unsigned id)
{
    if (made_inside[object_of(notice)][id % SLOTS] == id + 1)
        return 0;
    ledger_refusal(notice, "a System V object from outside the run", NULL);
    return -EACCES;
}

static long get_as_target(const struct notice *notice, long flags)
{
    const long *given = notice->arguments;
    long id = credentials_assume(notice);
    if (!id)
        id = sys_call(notice->request.data.nr, given[0],
                      object_of(notice) == QUEUE ? flags : given[1], flags);
    credentials_restore();
    return id;
}

/* Only an exclusive creation proves that the object is new. */
long system_v_get(struct notice *notice)
{
    long flags = notice->arguments[object_of(notice) == QUEUE ? 1 : 2];
    if (flags & IPC_CREAT || (key_t)notice->arguments[0] == IPC_PRIVATE) {
        long made = get_as_target(notice, flags | IPC_EXCL);
        if (made >= 0)
            made_inside[object_of(notice)][made % SLOTS] = (unsigned)made + 1;
        if (made != -EEXIST || flags & IPC_EXCL)
            return made;
    }
    long id = get_as_target(notice, flags & ~IPC_CREAT);
    return id >= 0 && check_inside(notice, (unsigned)id) ? -EACCES : id;
}

long system_v_use(struct notice *notice)
{
    int id = (int)notice->arguments[0];
    return id >= 0 && check_inside(notice, (unsigned)id) ? -EACCES : REPLY_CONTINUE;
}
