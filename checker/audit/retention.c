#include "audit/retention.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "load/locations.h"

static int is_run_log(const struct dirent *entry)
{
    return fnmatch("????????T??????*-????????.jsonl", entry->d_name, 0) == 0;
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

void prune_logs(struct arena *arena)
{
    const char *directory = state_directory(arena);
    struct dirent **logs = NULL;
    char oldest_day[16];
    struct tm day;
    time_t cutoff = time(NULL) - (time_t)LOG_DAYS_KEPT * 24 * 60 * 60;
    strftime(oldest_day, sizeof oldest_day, "%Y%m%d", gmtime_r(&cutoff, &day));
    int count = scandir(directory, &logs, is_run_log, by_name);
    for (int i = 0; i < count; i++) {
        if (count - i <= LOGS_KEPT && strcmp(logs[i]->d_name, oldest_day) >= 0)
            break;
        unlink(join_path(arena, directory, logs[i]->d_name));
    }
    free_entries(logs, count);
}

const char *latest_log(struct arena *arena)
{
    const char *directory = state_directory(arena);
    struct dirent **logs = NULL;
    int count = scandir(directory, &logs, is_run_log, by_name);
    const char *latest = count > 0 ? join_path(arena, directory, logs[count - 1]->d_name) : NULL;
    free_entries(logs, count);
    return latest;
}
