#include "tools/undo/patch.h"

#include <errno.h>
#include <git2.h>
#include <stdlib.h>

#include "journal/read/changes.h"
#include "tools/undo/merge.h"
#include "util/output.h"

/* One side of a patch. Without a mode there is nothing, or nothing that git tracks. */
struct side {
    unsigned mode;
    struct contents text;
};

static unsigned git_mode_of(mode_t mode)
{
    if (S_ISREG(mode))
        return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
    return S_ISLNK(mode) ? GIT_FILEMODE_LINK : 0;
}

static const char *why_not_text(const struct side *side)
{
    int error = side->text.error;
    if (error == -EFBIG || error == -EILSEQ)
        return error == -EFBIG ? "larger than 16 MiB" : "binary";
    return error ? "content not available" : NULL;
}

/* Returns NULL, or why there can be no patch. */
static const char *read_sides(struct changeset *changeset, const struct change *first,
                              const struct change *last, struct side sides[2], struct arena *arena)
{
    const struct version *versions[] = {&first->before, &last->after};
    for (size_t i = 0; i < 2; i++)
        sides[i] = (struct side){git_mode_of(versions[i]->state->mode), {0}};
    if (!sides[0].mode && !sides[1].mode)
        return S_ISDIR(first->before.state->mode | last->after.state->mode) ? "directory"
                                                                            : "no file";
    if ((first->flags | last->flags) & FLAG_HIDDEN)
        return "hidden by the policy";
    if (first == last && first->effect == EFFECT_ATTRIBUTES)
        return sides[0].mode == sides[1].mode ? "attributes" : NULL;
    for (size_t i = 0; i < 2; i++) {
        if (sides[i].mode)
            sides[i].text = text_of(changeset, versions[i], arena);
        if (why_not_text(&sides[i]))
            return why_not_text(&sides[i]);
    }
    return NULL;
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

static void print_line(const struct patch_output *output, const char *mark, const char *text,
                       size_t length)
{
    char *line =
             output->visible ? strndup(text, length - (length && text[length - 1] == '\n')) : NULL,
         *rest = line;
    const char *colour = *mark == '+'   ? "\033[32m"
                         : *mark == '-' ? "\033[31m"
                         : !*mark       ? "\033[36m"
                                        : "";
    fprintf(output->stream, "%s%s", output->colour ? colour : "", mark);
    if (!output->visible)
        fwrite(text, 1, length - (length && text[length - 1] == '\n'), output->stream);
    for (const char *part; (part = strsep(&rest, "\t")); fputs(rest ? "\t" : "", output->stream))
        print_visible(output->stream, part);
    fputs(output->colour && *colour ? "\033[0m\n" : "\n", output->stream);
    free(line);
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

static void print_hunks(const struct patch_output *output, git_patch *patch)
{
    const git_diff_hunk *hunk;
    const git_diff_line *line;
    size_t lines;
    for (size_t i = 0; git_patch_get_hunk(&hunk, &lines, patch, i) == 0; i++) {
        print_line(output, "", hunk->header, hunk->header_len);
        for (size_t j = 0; j < lines && git_patch_get_line_in_hunk(&line, patch, i, j) == 0; j++) {
            if (strchr("+- ", line->origin))
                print_line(output, (char[]){line->origin, '\0'}, line->content, line->content_len);
            else
                fputs("\\ No newline at end of file\n", output->stream);
        }
    }
}

static void write_change(const struct patch_output *output, const char *name,
                         const struct side *old, const struct side *new, struct patch *totals)
{
    git_diff_options options = {
        .version = GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT, .context_lines = 3};
    git_patch *patch = NULL;
    size_t added = 0, removed = 0;
    start_libgit2();
    if (git_patch_from_buffers(&patch, old->text.data, old->text.length, NULL, new->text.data,
                               new->text.length, NULL, &options) < 0) {
        totals->left_out = "it could not be compared";
        return;
    }
    git_patch_line_stats(NULL, &added, &removed, patch);
    totals->added += added;
    totals->removed += removed;
    if (output->stream && (added || removed || old->mode != new->mode)) {
        fputs(output->colour ? "\033[1m" : "", output->stream);
        print_heading(output->stream, name, old, new);
        if (added || removed)
            print_sides(output->stream, name, old, new);
        fputs(output->colour ? "\033[0m" : "", output->stream);
        print_hunks(output, patch);
    }
    git_patch_free(patch);
}

static void write_span(const struct patch_output *output, struct changeset *changeset,
                       const struct change *first, const struct change *last, struct patch *totals)
{
    enum { SMALL_FILES = 16 << 10 };
    _Alignas(max_align_t) char space[SMALL_FILES] = ""; /* spares a mapping for each */
    struct arena arena = {.next = space, .left = sizeof space};
    struct side sides[2], none = {0};
    const char *name = path_to_show(changeset, first->before.path),
               *reason = read_sides(changeset, first, last, sides, &arena);
    bool changes_kind =
        sides[0].mode && sides[1].mode &&
        (sides[0].mode == GIT_FILEMODE_LINK) != (sides[1].mode == GIT_FILEMODE_LINK);
    if (reason)
        totals->left_out = reason;
    else
        write_change(output, name, &sides[0], changes_kind ? &none : &sides[1], totals);
    if (!reason && changes_kind)
        write_change(output, name, &none, &sides[1], totals);
    arena_free(&arena);
}

struct patch write_patch(const struct patch_output *output, struct changeset *changeset,
                         const struct changed_path *path)
{
    struct patch totals = {0};
    for (const struct change *first = path->first, *last = first; last <= path->last; last++) {
        if (last < path->last && last[1].follows)
            continue;
        write_span(output, changeset, first, last, &totals);
        first = last + 1;
    }
    return totals;
}
