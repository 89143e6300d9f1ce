#include "tools/console/wording.h"

#include <inttypes.h>

#include "load/locations.h"
#include "util/format.h"
#include "util/output.h"
#include "util/quote.h"

const char *words_of(json_object *array, struct arena *arena)
{
    size_t count = json_tree_length(array);
    char **words = arena_take(arena, (count + 1) * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = (char *)json_tree_text(json_object_array_get_idx(array, i));
    return shell_line(arena, words);
}

const char *short_command(const char *line)
{
    const char *slash = line[0] == '/' ? memrchr(line, '/', strcspn(line, " ")) : NULL;
    return slash ? slash + 1 : line;
}

const char *short_path(const struct run *run, const char *path, struct arena *arena)
{
    const char *workspace = json_tree_field(run->start, "workspace"), *home = variable("HOME");
    size_t length = strlen(workspace);
    if (length > 1 && path_within(path, workspace) && path[length])
        return path + length + 1;
    if (home && !ends_with(home, "/") && path_within(path, home))
        return arena_format(arena, "~%s", path + strlen(home));
    return path;
}

const char *run_command(const struct run *run, struct arena *arena)
{
    return words_of(json_object_object_get(run->start, "argv"), arena);
}

const char *command_within(const struct run *run, const char *line, struct arena *arena)
{
    line = short_command(line);
    return strcmp(line, short_command(run_command(run, arena))) == 0
               ? arena_format(arena, "%.*s", (int)strcspn(line, " "), line)
               : line;
}

const char *step_title(json_object *step, const char *command, struct arena *arena)
{
    const char *name = json_tree_field(step, "name");
    return name[0] ? arena_format(arena, "[%s] %s", name, command) : command;
}

const char *step_changes(const struct run *run, json_object *step, struct arena *arena)
{
    json_object *changes = json_object_object_get(step, "changes");
    int64_t total = number_in(step, "changes_total"), listed = (int64_t)json_tree_length(changes);
    const char *text = listed ? "" : "no change", *last = "";
    for (int64_t i = 0; i < listed; i++) {
        json_object *change = json_object_array_get_idx(changes, (size_t)i);
        const char *effect = json_tree_field(change, "change");
        bool differs = strcmp(effect, last) != 0;
        text = arena_format(arena, "%s%s%s%s%s", text, i ? ", " : "", differs ? effect : "",
                            differs ? " " : "",
                            short_path(run, json_tree_field(change, "path"), arena));
        last = effect;
    }
    return total > listed ? arena_format(arena, "%s and %" PRId64 " more", text, total - listed)
                          : text;
}

const char *host_name(json_object *host, struct arena *arena)
{
    const char *name = json_tree_field(host, "host"), *port = json_tree_field(host, "port");
    if (is_set(host, "others"))
        return "other hosts";
    if (!port[0])
        return name;
    return arena_format(arena, strchr(name, ':') && name[0] != '[' ? "[%s]:%s" : "%s:%s", name,
                        port);
}

const char *cause_name(json_object *denial, struct arena *arena)
{
    return is_set(denial, "breach")
               ? arena_format(arena, "BREACH, by way of: %s", json_tree_field(denial, "cause"))
               : json_tree_field(denial, "group");
}

const char *counted(int64_t count, const char *one, const char *many, struct arena *arena)
{
    return arena_format(arena, "%" PRId64 " %s", count, plural((size_t)count, one, many));
}
