/* Any bytes as a run's journal: no path that is read may lie outside the trees that it names. */
#include "fuzz.h"
#include "journal/changes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct changeset changeset = {.directory = -1, .arena = &arena};
    char *bytes = terminated_copy(data, size);
    /* A second time, as the file that ends a journal adds to the first. */
    const char *problem = changeset_parse(&changeset, bytes, size);
    if (!problem && !changeset_parse(&changeset, bytes, size)) {
        struct changes changes = changes_of(&changeset, NULL);
        changes_in_words(&changes, &arena);
        for (const struct changed_path *path = changeset.paths;
             path < changeset.paths + changeset.count; path++) {
            REQUIRE(path_within(path->path, changeset.roots[0]) ||
                    path_within(path->path, changeset.roots[1]));
            REQUIRE(!strstr(path->path, "/../") && strlen(extra_link_text(&path->extra)) <= size);
            changeset_holder(&changeset, path);
        }
    }
    free(bytes);
    arena_free(&arena);
    return 0;
}
