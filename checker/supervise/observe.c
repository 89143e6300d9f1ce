/* Under check nothing is enforced, so this process looks at the command's calls itself. */
#include "observe/observe.h"

#include <sys/wait.h>

#include "approval/alert.h"
#include "net/own_sockets.h"
#include "net/resolver.h"
#include "notify/cause.h"
#include "notify/held_sockets.h"
#include "observe/observer.h"
#include "supervise/session_state.h"

int observe(struct session *session)
{
    struct monitor *monitor = &session->monitor;
    struct arena *arena = session->startup->arena;
    struct run_state *run = arena_take(arena, sizeof *run);
    *run = (struct run_state){.launch = &session->startup->launch,
                              .policy = monitor->policy,
                              .modes = monitor->plan->modes,
                              .events = {monitor_take, monitor},
                              .causes = causes_new(arena)};
    run->resolver = resolver_new(run, arena);
    run->own_sockets = own_sockets_new(run, arena);
    run->held_sockets = held_sockets_new(run, arena);
    run->observer = observer_new(run, session->startup->config, &monitor->audit, arena);
    session->observer = run->observer;
    if (!session_start_command(session, NULL))
        return -1;
    run->subreaper = session->child.subreaper.pid;
    workers_start(run, session->child.listener, observe_notification, arena);
    int status = session_await_command(session, NULL, run->workers);
    alerts_finish();
    /* If the subreaper was killed, its orphans are this process's now. */
    waitpid(run->subreaper, NULL, 0);
    kill_descendants();
    workers_drain(run->workers);
    return session_tell_of_loss(session, status);
}
