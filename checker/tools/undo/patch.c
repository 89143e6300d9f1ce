#include "tools/undo/patch.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "journal/changes.h"
#include "util/output.h"

enum { LARGEST_TEXT = 16 << 20, GIT_FILE = 0100644, GIT_PROGRAM = 0100755, GIT_LINK = 0120000 };

/* One side of a patch. Without a mode there is nothing, or nothing that git tracks. */
struct side {
    unsigned mode;
    int fd;
};

static void close_side(const struct side *side)
{
    if (side->mode)
        close_if_open(&side->fd);
}

#define SIDE __attribute__((cleanup(close_side))) struct side

static struct side link_side(const char *text)
{
    int fd = memfd_create("link", MFD_CLOEXEC);
    return (struct side){GIT_LINK, fd < 0 || pwrite(fd, text, strlen(text), 0) < 0 ? -EIO : fd};
}

static struct side old_side(struct changeset *changeset, const struct changed_path *path)
{
    mode_t mode = path->before->mode;
    if (S_ISLNK(mode))
        return link_side(extra_link_text(&path->extra));
    return S_ISREG(mode) ? (struct side){mode & S_IXUSR ? GIT_PROGRAM : GIT_FILE,
                                         changeset_open_old(changeset, path)}
                         : (struct side){0};
}

static struct side new_side(const struct changed_path *path)
{
    char text[PATH_MAX];
    struct stat status;
    SCOPED int pin = path->after->mode ? pin_own_path(path->path) : -ENOENT;
    if (pin < 0 || fstat(pin, &status) < 0)
        return (struct side){0};
    if (S_ISLNK(status.st_mode) && sys_readlink(pin, "", text, sizeof text) > 0)
        return link_side(text);
    return S_ISREG(status.st_mode)
               ? (struct side){status.st_mode & S_IXUSR ? GIT_PROGRAM : GIT_FILE,
                               open_pinned(pin, O_RDONLY)}
               : (struct side){0};
}

static const char *why_not_text(const struct side *side)
{
    char piece[64 * 1024];
    ssize_t length;
    if (side->mode && side->fd < 0)
        return "content not available";
    for (off_t at = 0; side->mode && (length = pread(side->fd, piece, sizeof piece, at)) > 0;
         at += length)
        if (memchr(piece, '\0', (size_t)length) || at >= LARGEST_TEXT)
            return at >= LARGEST_TEXT ? "larger than 16 MiB" : "binary";
    return NULL;
}

static const char *why_left_out(const struct changed_path *path, const struct side *old,
                                const struct side *new)
{
    if (!old->mode && !new->mode)
        return S_ISDIR(path->before->mode | path->after->mode) ? "directory" : "no file";
    if (path->effect == EFFECT_ATTRIBUTES)
        return old->mode == new->mode ? "attributes" : NULL;
    const char *reason = why_not_text(old);
    return reason ? reason : why_not_text(new);
}

const char *why_no_patch(struct changeset *changeset, const struct changed_path *path)
{
    SIDE old = old_side(changeset, path);
    SIDE new = new_side(path);
    return why_left_out(path, &old, &new);
}

void print_git_name(FILE *stream, const char *prefix, const char *name)
{
    bool quoted = false;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        quoted |= *at <= ' ' || *at >= 0x7f || *at == '"' || *at == '\\';
    fprintf(stream, "%s%s", quoted ? "\"" : "", prefix);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        fprintf(stream,
                *at < ' ' || *at >= 0x7f    ? "\\%03o"
                : *at == '"' || *at == '\\' ? "\\%c"
                                            : "%c",
                *at);
    fputs(quoted ? "\"" : "", stream);
}

static void print_line(const struct patch_output *output, char *line, size_t length)
{
    if (!output->visible) {
        fwrite(line, 1, length, output->stream);
        return;
    }
    const char *colour = line[0] == '+'   ? "\033[32m"
                         : line[0] == '-' ? "\033[31m"
                         : line[0] == '@' ? "\033[36m"
                                          : "";
    fputs(output->colour ? colour : "", output->stream);
    line[length - (line[length - 1] == '\n')] = '\0';
    for (const char *part; (part = strsep(&line, "\t")); fputs(line ? "\t" : "", output->stream))
        print_visible(output->stream, part);
    fputs(output->colour && *colour ? "\033[0m\n" : "\n", output->stream);
}

static void print_heading(FILE *stream, const char *name, const struct side *old,
                          const struct side *new)
{
    fputs("diff --git ", stream);
    print_git_name(stream, "a/", name);
    fputc(' ', stream);
    print_git_name(stream, "b/", name);
    if (!old->mode || !new->mode)
        fprintf(stream, "\n%s file mode %o", old->mode ? "deleted" : "new", old->mode | new->mode);
    else if (old->mode != new->mode)
        fprintf(stream, "\nold mode %o\nnew mode %o", old->mode, new->mode);
    fputc('\n', stream);
}

static void print_sides(FILE *stream, const char *name, const struct side *old,
                        const struct side *new)
{
    fputs("--- ", stream);
    print_git_name(stream, old->mode ? "a/" : "", old->mode ? name : "/dev/null");
    fputs("\n+++ ", stream);
    print_git_name(stream, new->mode ? "b/" : "", new->mode ? name : "/dev/null");
    fputc('\n', stream);
}

/* diff(1) finds the hunks. Returns a file that holds its output, or NULL. */
static FILE *compare_sides(const struct side *old, const struct side *new)
{
    char first[32], second[32];
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = 0, output = memfd_create("hunks", MFD_CLOEXEC);
    snprintf(first, sizeof first, old->mode ? "/dev/fd/%d" : "/dev/null", old->fd);
    snprintf(second, sizeof second, new->mode ? "/dev/fd/%d" : "/dev/null", new->fd);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    for (const struct side *side = old; side; side = side == old ? new : NULL)
        if (side->mode)
            posix_spawn_file_actions_adddup2(&actions, side->fd, side->fd);
    char *argv[] = {"diff", "-au", first, second, NULL};
    bool done = posix_spawn(&child, "/usr/bin/diff", &actions, NULL, argv, (char *[]){NULL}) == 0 &&
                waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                WEXITSTATUS(status) <= 1;
    posix_spawn_file_actions_destroy(&actions);
    if (done && lseek(output, 0, SEEK_SET) == 0)
        return fdopen(output, "r");
    close_if_open(&output);
    return NULL;
}

static void write_change(const struct patch_output *output, const char *name,
                         const struct side *old, const struct side *new, struct patch *patch)
{
    enum { OWN_HEADING_LINES = 2 };
    char *line = NULL;
    size_t size = 0, number = 0;
    FILE *hunks = compare_sides(old, new);
    if (!hunks) {
        patch->left_out = "diff(1) failed";
        patch->failed = true;
        return;
    }
    bool has_hunks = ungetc(getc(hunks), hunks) != EOF;
    if (output->stream && (has_hunks || old->mode != new->mode)) {
        fputs(output->colour ? "\033[1m" : "", output->stream);
        print_heading(output->stream, name, old, new);
        if (has_hunks)
            print_sides(output->stream, name, old, new);
        fputs(output->colour ? "\033[0m" : "", output->stream);
    }
    for (ssize_t length; (length = getline(&line, &size, hunks)) > 0;) {
        if (++number <= OWN_HEADING_LINES)
            continue;
        patch->added += line[0] == '+';
        patch->removed += line[0] == '-';
        if (output->stream)
            print_line(output, line, (size_t)length);
    }
    free(line);
    fclose(hunks);
}

struct patch write_patch(const struct patch_output *output, struct changeset *changeset,
                         const struct changed_path *path)
{
    const char *name = path_to_show(changeset, path->path);
    SIDE old = old_side(changeset, path);
    SIDE new = new_side(path);
    struct patch patch = {.left_out = why_left_out(path, &old, &new)};
    bool changes_kind = old.mode && new.mode && (old.mode == GIT_LINK) != (new.mode == GIT_LINK);
    if (patch.left_out)
        return patch;
    write_change(output, name, &old, changes_kind ? &(struct side){0} : &new, &patch);
    if (changes_kind)
        write_change(output, name, &(struct side){0}, &new, &patch);
    return patch;
}
