#include "tools/undo/merge.h"

#include <errno.h>
#include <git2.h>
#include <limits.h>
#include <stdio.h>

#include "base/sys.h"
#include "base/text.h"
#include "journal/read/compare.h"

enum { LARGEST_TEXT = 16 << 20 };

void start_libgit2(void)
{
    static bool started;
    if (!started)
        git_libgit2_init();
    started = true;
}

/* Only the text that a step found is on record. What it left is found again by the next, or is
 * still there. */
static struct contents link_text(struct changeset *changeset, const struct version *version,
                                 struct arena *arena)
{
    struct versions same = versions_of_inode(changeset, version->state);
    struct file_state state;
    char *text = arena_take(arena, PATH_MAX);
    for (size_t i = 0; i < same.count && !*text; i++)
        if (same.list[i]->state->extra_hash == version->state->extra_hash)
            snprintf(text, PATH_MAX, "%s", extra_link_text(&same.list[i]->extra));
    SCOPED int pin = *text ? -1 : pin_own_path(version->path);
    if (pin >= 0 && state_of_pin(pin, &state, NULL) == 0 &&
        state.extra_hash == version->state->extra_hash)
        sys_readlink(pin, "", text, PATH_MAX);
    return *text ? (struct contents){text, strlen(text), 0} : (struct contents){.error = -ENOENT};
}

struct contents text_of(struct changeset *changeset, const struct version *version,
                        struct arena *arena)
{
    if (S_ISLNK(version->state->mode))
        return link_text(changeset, version, arena);
    if (version->state->size > LARGEST_TEXT)
        return (struct contents){.error = -EFBIG};
    SCOPED int fd = open_version(changeset, version);
    struct contents text = contents_of_descriptor(arena, fd, LARGEST_TEXT);
    return text.data && memchr(text.data, '\0', text.length) ? (struct contents){.error = -EILSEQ}
                                                             : text;
}

static git_merge_file_input input_of(const struct contents *text)
{
    return (git_merge_file_input){
        .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = text->data, .size = text->length};
}

struct contents merge_away(struct changeset *changeset, const struct contents *present,
                           const struct version *before, const struct version *after)
{
    if (!present->data || !S_ISREG(before->state->mode) || !S_ISREG(after->state->mode))
        return (struct contents){.error = -EINVAL};
    struct arena scratch = {0};
    struct contents old = text_of(changeset, before, &scratch),
                    new = text_of(changeset, after, &scratch), merged = {.error = -EEXIST};
    git_merge_file_input base = input_of(&new), ours = input_of(present), theirs = input_of(&old);
    git_merge_file_result result = {0};
    start_libgit2();
    if (old.data && new.data && git_merge_file(&result, &base, &ours, &theirs, NULL) == 0 &&
        result.automergeable) {
        merged = (struct contents){arena_take(changeset->arena, result.len), result.len, 0};
        if (result.len)
            memcpy(merged.data, result.ptr, result.len);
    }
    git_merge_file_result_free(&result);
    arena_free(&scratch);
    return merged;
}
