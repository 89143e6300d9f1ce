/* Any bytes as a run's journal: no path that is read may lie outside the trees that it names. */
#include "base/text.h"
#include "fuzz.h"
#include "journal/read/parse.h"

static void check_path(const struct changeset *changeset, const char *path)
{
    REQUIRE(changeset_root_of(changeset, path) && !strstr(path, "/../"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    char *bytes = terminated_copy(data, size);
    struct changeset changeset = {.directory = -1, .arena = &arena, .mapping = {bytes, size, 0}};
    if (parse_heading(&changeset) && !parse_entries(&changeset)) {
        for (const struct change *change = changeset.changes;
             change < changeset.changes + changeset.change_count; change++) {
            check_path(&changeset, change->before.path);
            REQUIRE(change->step <= changeset.step_count);
            REQUIRE(strlen(extra_link_text(&change->before.extra)) <= size);
        }
        for (size_t i = 0; i < changeset.ref_note_count; i++)
            check_path(&changeset, changeset.ref_notes[i].path);
    }
    free(bytes);
    arena_free(&arena);
    return 0;
}
