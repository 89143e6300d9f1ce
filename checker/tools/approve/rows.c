#include "tools/approve/rows.h"

#include <git2.h>

#include "base/visible.h"
#include "util/format.h"
#include "util/quote.h"

enum { ROW_SIZE = 64 * 1024 };

struct rows {
    struct text text; /* of the row that is being made */
    bool is_stressed;
    struct question_row **end;
    struct arena *arena;
};

static void append(struct rows *rows, const char *label, const char *text)
{
    struct question_row *row = arena_take(rows->arena, sizeof *row);
    *row = (struct question_row){NULL, label, arena_copy(rows->arena, text), rows->is_stressed};
    *rows->end = row;
    rows->end = &row->next;
}

static void end_row(const char *label, struct rows *rows)
{
    append(rows, label, rows->text.data);
    if (rows->text.overflowed)
        append(rows, "WARNING", "the rest is too long to show");
    rows->text = text_over(rows->text.data, rows->text.size);
}

static void add_field(const char *label, const char *value, struct rows *rows)
{
    text_add_visible(&rows->text, value);
    if (value[0])
        end_row(label, rows);
}

static void add_process(struct rows *rows, json_object *process)
{
    text_add_visible(&rows->text, json_tree_field(process, "program"));
    text_add(&rows->text, " (");
    text_add_visible(&rows->text, json_tree_field(process, "pid"));
    text_add_char(&rows->text, ')');
}

static void add_processes(json_object *question, struct rows *rows)
{
    json_object *parents = json_object_object_get(question, "parents");
    add_process(rows, question);
    end_row("program", rows);
    for (size_t i = 0; i < json_tree_length(parents); i++) {
        text_add(&rows->text, i ? " < " : "");
        add_process(rows, json_object_array_get_idx(parents, i));
    }
    if (rows->text.length)
        end_row("parents", rows);
}

/* Quoted as a shell would need them, so that the ends of each argument show. */
static void add_arguments(json_object *question, struct rows *rows)
{
    struct arena arena = {0};
    json_object *argv = json_object_object_get(question, "argv");
    for (size_t i = 0; i < json_tree_length(argv); i++) {
        text_add(&rows->text, i ? " " : "");
        text_add_visible(&rows->text,
                         shell_word(&arena, json_tree_text(json_object_array_get_idx(argv, i))));
    }
    arena_free(&arena);
    if (rows->text.length)
        end_row("arguments", rows);
}

static void add_reason(json_object *question, struct rows *rows)
{
    json_object *remedy = json_object_object_get(question, "remedy");
    text_add_visible(&rows->text, json_tree_field(question, "rule"));
    text_add(&rows->text, json_tree_field(question, "rule_text")[0] ? ": " : "");
    text_add_visible(&rows->text, json_tree_field(question, "rule_text"));
    end_row("rule", rows);
    for (size_t i = 0; i < json_tree_length(remedy); i++) {
        json_object *line = json_object_array_get_idx(remedy, i);
        text_add(&rows->text, "adds [");
        text_add_visible(&rows->text, json_tree_field(line, "section"));
        text_add(&rows->text, "] ");
        text_add_visible(&rows->text, json_tree_field(line, "line"));
        end_row("if always", rows);
    }
}

static int add_changed_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
                            const git_diff_line *line, void *context)
{
    struct arena arena = {0};
    struct rows *rows = context;
    (void)delta, (void)hunk;
    size_t length =
        line->content_len - (line->content_len && line->content[line->content_len - 1] == '\n');
    if (strchr(" +-", line->origin)) {
        text_add_char(&rows->text, line->origin);
        text_add_visible(&rows->text, arena_format(&arena, "%.*s", (int)length, line->content));
        end_row("change", rows);
    }
    arena_free(&arena);
    return 0;
}

static void add_change(json_object *question, struct rows *rows)
{
    const char *before = json_tree_field(question, "before"),
               *after = json_tree_field(question, "after");
    git_diff_options options = {
        .version = GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT, .context_lines = 2};
    if (!*before && !*after)
        return;
    git_libgit2_init();
    if (git_diff_buffers(before, strlen(before), NULL, after, strlen(after), NULL, &options, NULL,
                         NULL, NULL, add_changed_line, rows) != 0)
        add_field("WARNING", "the change cannot be shown", rows);
    git_libgit2_shutdown();
}

/* The request comes last, where no long argument can push it off the screen. */
static void add_request(json_object *question, struct rows *rows)
{
    if (strcmp(json_tree_field(question, "requested"), json_tree_field(question, "resolved")) != 0)
        add_field("named as", json_tree_field(question, "requested"), rows);
    add_field("host", json_tree_field(question, "host"), rows);
    add_field("run by", json_tree_field(question, "interpreter"), rows);
    add_arguments(question, rows);
    add_field("in hex", json_tree_field(question, "resolved_hex"), rows);
    rows->is_stressed = true;
    add_field("WARNING", json_tree_field(question, "warning"), rows);
    text_add_visible(&rows->text, json_tree_field(question, "action"));
    text_add_char(&rows->text, ' ');
    text_add_visible(&rows->text, json_tree_field(question, "resolved"));
    end_row("wants to", rows);
}

const struct question_row *question_rows(json_object *question, struct arena *arena)
{
    struct question_row *first = NULL;
    struct rows rows = {text_over(arena_take(arena, ROW_SIZE), ROW_SIZE), false, &first, arena};
    add_field("workspace", json_tree_field(question, "workspace"), &rows);
    if (strcmp(json_tree_field(question, "cwd"), json_tree_field(question, "workspace")) != 0)
        add_field("directory", json_tree_field(question, "cwd"), &rows);
    add_processes(question, &rows);
    add_reason(question, &rows);
    add_field("if dir", json_tree_field(question, "directory"), &rows);
    add_change(question, &rows);
    add_request(question, &rows);
    return first;
}
