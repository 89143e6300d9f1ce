#include "tools/init/binding.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "launch/startup.h"
#include "load/locations.h"
#include "util/output.h"
#include "util/own_files.h"
#include "util/replace.h"

/* NULL, or why nothing may be recorded for this directory. */
static const char *obstacle_to_record(const char *root, struct arena *arena)
{
    const char *records = project_records_directory(arena), *home = home_directory(arena);
    if (inside_guarded_tree())
        return "a guarded command cannot choose a project's policy; use another terminal";
    if (!records || !(records = real_path(arena, records)))
        return "there is no home directory to keep the record in";
    if (home && (home = real_path(arena, home)) && path_within(home, root))
        return "it holds your whole home directory; start in the project's own directory";
    return path_within(records, root) ? "it holds the records, so a command could change them"
                                      : NULL;
}

static int write_line(const char *path, const char *value, struct arena *arena)
{
    char *line = arena_take(arena, strlen(value) + 2);
    stpcpy(stpcpy(line, value), "\n");
    int error = make_directories(directory_of(arena, path));
    return error ? error : replace_file(path, line, NULL, arena);
}

bool binding_record(const char *root, enum project_record record, const char *value,
                    struct arena *arena)
{
    const char *obstacle = obstacle_to_record(root, arena);
    if (obstacle) {
        say("cannot keep a policy for %s: %s", root, obstacle);
        return false;
    }
    const char *path = project_record_path(root, record, arena);
    int error = value ? write_line(path, value, arena) : 0;
    if (!value && unlink(path) < 0)
        error = -errno;
    if (error)
        say("cannot %s %s: %s", value ? "write" : "remove", path, strerror(-error));
    return !error;
}

bool binding_is_taken(const char *policy, const char *root, struct arena *arena)
{
    const char *records = project_records_directory(arena), *value;
    DIR *directory = records ? opendir(records) : NULL;
    if (!directory)
        return false;
    const char *own = last_component(project_record_path(root, RECORD_BOUND, arena));
    bool taken = false;
    for (const struct dirent *entry; !taken && (entry = readdir(directory));) {
        project_record_read(join_path(arena, records, entry->d_name), &value, arena);
        taken = value && strcmp(value, policy) == 0 && strcmp(entry->d_name, own) != 0;
    }
    closedir(directory);
    return taken;
}
