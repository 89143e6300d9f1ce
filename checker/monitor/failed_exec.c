#include "monitor/failed_exec.h"

#include "base/sys.h"
#include "monitor/explain.h"
#include "path/resolve.h"
#include "syscalls/program.h"

/* False for a program without one. */
static bool find_loader(struct resolved_path *loader, const char *program,
                        struct resolve_space *space)
{
    char name[PATH_MAX];
    struct stat status;
    if (stat(program, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    enum program_kind kind = program_inspect(AT_FDCWD, program, &status, name);
    return kind != PROGRAM_UNKNOWN && name[0] == '/' &&
           resolve(loader, &(struct caller){0}, AT_FDCWD, name, RESOLVE_FOLLOW, space) == 0 &&
           loader->status.st_mode;
}

static bool find_unusual_loader(struct resolved_path *loader, const char *program)
{
    struct resolve_space space;
    struct resolved_path own;
    return find_loader(loader, program, &space) && !(find_loader(&own, "/proc/self/exe", &space) &&
                                                     same_file(&loader->status, &own.status));
}

void explain_failed_exec(struct monitor *monitor, const struct record *failure)
{
    const struct plan *plan = monitor->plan;
    const struct request *request = failure->request;
    const char *program = request->interpreter ? request->interpreter : request->resolved;
    struct resolved_path loader;
    if (!plan_grants(plan, request->resolved, true) || !plan_grants(plan, program, true)) {
        explain_refusal(monitor, failure, "a program that could not run at launch",
                        "Landlock's rules were fixed then; start the run again");
    } else if (find_unusual_loader(&loader, program) && !plan_grants(plan, loader.path, true)) {
        struct request refused = {
            .action = ACTION_EXEC,
            .requested = request->requested,
            .resolved = loader.path,
            .verdict =
                verdict_because(VERDICT_DENY, "the program's loader, which no rule lets run")};
        struct record record = *failure;
        record.request = &refused;
        monitor_record(monitor, &record);
    }
}
