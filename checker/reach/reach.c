#include "reach/reach.h"

#include <errno.h>
#include <fts.h>
#include <unistd.h>

#include "base/sys.h"
#include "load/locations.h"
#include "load/project.h"
#include "load/workspace.h"
#include "made/made.h"
#include "path/resolve.h"
#include "syscalls/program.h"

enum { MOST_INTERPRETERS = 5 };

static const char word_ends[] = " \t\n\"'`=:,;|&<>()";

struct reach reach_of(const struct policy *policy, struct arena *arena)
{
    const char *top = repository_top(policy->workspace, arena);
    const char *homes = join_path(arena, state_directory(arena), HOMES_DIRECTORY_NAME);
    const char *real_homes = real_path(arena, homes);
    struct reach reach = {.policy = policy,
                          .arena = arena,
                          .homes = real_homes ? real_homes : homes,
                          .resolved = arena_take(arena, sizeof *reach.resolved),
                          .space = arena_take(arena, sizeof *reach.space)};
    if (!policy->withholds_workspace) {
        reach.project = top ? top : policy->workspace;
        reach.main_tree = in_main_tree(reach.project, arena);
    }
    return reach;
}

/* A question counts as a yes, unless it is one that anything unlisted gets. */
static bool rules_let_write(const struct reach *reach, const char *path)
{
    struct verdict verdict = decide_path(reach->policy, ACTION_WRITE, path);
    if (!verdict.rule)
        verdict = verdict_under_run(reach->policy, ACTION_WRITE, path, verdict, reach->arena);
    return verdict.rule && verdict.kind != VERDICT_DENY;
}

/* A directory with no policy of its own is known by the home that its runs had. */
static bool is_in_any_project(const char *path, struct arena *arena)
{
    const char *directory = directory_of(arena, path);
    return project_root_of(directory, arena) ||
           (path_exists(project_home_path(directory, arena)) &&
            !is_too_wide_for_workspace(project_home_owner(directory, arena), arena));
}

/* A denial within a writable tree may be soft, or newer than the file, so it does not count. */
static bool is_writable(const struct reach *reach, const char *path)
{
    const char *trees[] = {reach->project, reach->main_tree, reach->homes};
    for (size_t i = 0; i < COUNT(trees); i++)
        if (trees[i] && path_within(path, trees[i]))
            return true;
    if (reach->minds_other_projects && is_in_any_project(path, reach->arena))
        return true;
    char *each = strdupa(path);
    for (; !rules_let_write(reach, each); cut_to_parent(each))
        if (!each[1])
            return false;
    return true;
}

struct walk {
    const struct reach *reach;
    const char *link;
};

static int note_link(void *context, const char *path, pid_t proc_link_owner)
{
    struct walk *walk = context;
    if (proc_link_owner || !is_writable(walk->reach, path))
        return 0;
    walk->link = arena_copy(walk->reach->arena, path);
    return -ELOOP;
}

/* No program is read from a device or a socket. */
const char *reach_path(const struct reach *reach, const char *path)
{
    struct walk walk = {reach, NULL};
    struct caller caller = {.meet_link = note_link, .context = &walk};
    struct resolved_path *resolved = reach->resolved;
    const char *name = join_path(reach->arena, "/", path + strspn(path, "/"));
    if (resolve(resolved, &caller, AT_FDCWD, name, RESOLVE_FOLLOW | RESOLVE_IMAGINE, reach->space))
        return walk.link ? walk.link : is_writable(reach, name) ? name : NULL;
    if (resolved->pathless || S_ISCHR(resolved->status.st_mode) ||
        S_ISSOCK(resolved->status.st_mode) || !is_writable(reach, resolved->path))
        return NULL;
    return arena_copy(reach->arena, resolved->path);
}

const char *reach_symlink(const struct reach *reach, const char *path, const char *real)
{
    const char *writable = reach_path(reach, path);
    return writable && strcmp(writable, real) != 0 ? writable : NULL;
}

const char *reach_hard_link(const struct reach *reach, const char *path)
{
    struct stat file;
    if (!reach->project || stat(path, &file) < 0 || !S_ISREG(file.st_mode) || file.st_nlink < 2 ||
        (file.st_uid != geteuid() && access(path, W_OK) < 0))
        return NULL;
    const char *found = NULL;
    FTS *tree =
        fts_open((char *[]){(char *)reach->project, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; tree && !found && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F && entry->fts_statp->st_ino == file.st_ino &&
            entry->fts_statp->st_dev == file.st_dev)
            found = arena_copy(reach->arena, entry->fts_path);
    if (tree)
        fts_close(tree);
    return found;
}

/* A relative word, or the rest of a URL, is seldom a path. So it counts only if it exists. */
static const char *reach_word(const struct reach *reach, const char *word)
{
    static const char *const homes[] = {"~/", "$HOME/", "${HOME}/"};
    const char *home = home_directory(reach->arena);
    for (size_t i = 0; home && i < COUNT(homes); i++)
        if (starts_with(word, homes[i]))
            word = join_path(reach->arena, home, word + strlen(homes[i]));
    if (word[0] == '-' && word[1] && word[2] == '/') /* such as -I/PATH */
        word += 2;
    bool is_path = word[0] == '/' && word[1] != '/';
    if (!is_path && !(strchr(word, '/') && path_exists(join_path(reach->arena, "/", word))))
        return NULL;
    const char *found = reach_path(reach, word);
    return found ? found : reach_hard_link(reach, word);
}

const char *reach_words(const struct reach *reach, const char *text)
{
    const char *found = text[0] == '/' ? reach_path(reach, text) : NULL, *project = reach->project;
    char *words = arena_copy(reach->arena, text);
    for (char *word; !found && (word = strsep(&words, word_ends));)
        found = reach_word(reach, word);
    if (!found && project && strpbrk(project, word_ends) && strstr(text, project))
        return project;
    return found;
}

static const char *reach_shebang(const struct reach *reach, const char *script)
{
    char line[SHEBANG_SIZE + 1] = "";
    SCOPED int fd = sys_open(AT_FDCWD, script, O_RDONLY | O_NONBLOCK, 0);
    if (read(fd, line, SHEBANG_SIZE) < 2)
        return script;
    *strchrnul(line, '\n') = '\0';
    return reach_words(reach, arena_copy(reach->arena, line + strlen("#!")));
}

const char *reach_program(const struct reach *reach, const char *path)
{
    char space[PATH_MAX];
    struct stat status;
    const char *found = NULL;
    for (int depth = 0; depth <= MOST_INTERPRETERS && !(found = reach_path(reach, path)); depth++) {
        if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
            break;
        enum program_kind kind = program_inspect(AT_FDCWD, path, &status, space);
        if ((kind == PROGRAM_SCRIPT && (found = reach_shebang(reach, path))) ||
            kind == PROGRAM_UNKNOWN || !space[0] || starts_with(space, "\177ELF"))
            break;
        path = join_path(reach->arena, "/", space);
    }
    return found;
}
