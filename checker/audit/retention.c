#include "audit/retention.h"

#include <dirent.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "load/locations.h"
#include "util/liveness.h"

/* The lines that were allowed for one run are part of its record. */
static int is_run_log(const struct dirent *entry)
{
    return fnmatch("????????T??????*-????????.@(jsonl|ini)", entry->d_name, FNM_EXTMATCH) == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void free_entries(struct dirent **entries, int count)
{
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

/* `shim` has no supervisor, and becomes the command. A reused pid only keeps its log for longer. */
static bool shim_is_live(int log)
{
    static const char pid_key[] = "\"pid\":";
    char start[256] = "";
    const char *pid = read(log, start, sizeof start - 1) > 0 ? strstr(start, pid_key) : NULL;
    if (!pid || !strstr(start, "\"layer\":\"shim\""))
        return false;
    pid += strlen(pid_key);
    int64_t number = take_number(&pid);
    return number > 0 && number <= INT32_MAX && kill((pid_t)number, 0) == 0;
}

static bool remove_unless_live(int directory, const char *name)
{
    SCOPED int log = sys_open(directory, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW, 0);
    bool live = log >= 0 && (is_marked_live(log, NULL) || shim_is_live(log));
    return !live && unlinkat(directory, name, 0) == 0;
}

void prune_logs(struct arena *arena)
{
    SCOPED int directory = sys_open(AT_FDCWD, state_directory(arena), O_PATH | O_DIRECTORY, 0);
    struct dirent **logs = NULL;
    char oldest_day[16];
    struct tm day;
    time_t cutoff = time(NULL) - (time_t)LOG_DAYS_KEPT * 24 * 60 * 60;
    strftime(oldest_day, sizeof oldest_day, "%Y%m%d", gmtime_r(&cutoff, &day));
    int count = scandirat(directory, ".", &logs, is_run_log, by_name), kept = 0;
    off_t bytes = 0;
    for (int i = count - 1; i >= 0; i--) {
        struct stat status;
        const char *name = logs[i]->d_name;
        sys_stat(directory, name, &status, AT_SYMLINK_NOFOLLOW);
        bytes += status.st_size;
        /* An empty log may be that of a run which is just starting. */
        bool fits = kept < LOGS_KEPT && strcmp(name, oldest_day) >= 0 &&
                    (bytes <= LOG_BYTES_KEPT || status.st_size == 0);
        if (fits || !remove_unless_live(directory, name))
            kept++;
        else
            bytes -= status.st_size;
    }
    free_entries(logs, count);
}
