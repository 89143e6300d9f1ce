/* The runs, as the events of `watch --json` describe them. Every list is bounded. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "util/json_tree.h"

enum { RUN_ID_SIZE = 64 };

enum list_kind {
    LIST_STEPS,
    LIST_HOOKED,
    LIST_ESCAPED,
    LIST_DENIALS,
    LIST_HOSTS,
    LIST_CAUSES,
    LIST_QUESTIONS,
    LIST_NOTICES,
    LIST_COUNT
};

struct item {
    TAILQ_ENTRY(item) others;
    enum list_kind kind;
    uint64_t key;
    json_object *event; /* the latest; for a cause, that of its first denial */
    int64_t count;

    struct item *cause; /* of a denial */
    int ordinal;        /* a denial's place in its cause; a cause's number of denials */
    int first_shown;    /* of a cause's denials */
    bool unfolded;
};

struct list {
    TAILQ_HEAD(items, item) items;
    size_t length;
};

struct run {
    TAILQ_ENTRY(run) others;
    char id[RUN_ID_SIZE];
    json_object *start, *command, *totals, *end;
    struct list lists[LIST_COUNT];
    int64_t denied, dropped, last_new_denial;
    bool paused;
};

/* What is selected is never forgotten, so these two pointers are its identity. */
struct model {
    TAILQ_HEAD(runs, run) runs;
    struct run *selected_run;
    struct item *selected_item;
};

/* Returns the run that the event starts, or NULL. */
struct run *model_take_event(struct model *model, json_object *event);

/* For a run that has ended, and so sends no more events. */
void model_mark_undone(struct model *model, const char *id, int64_t since);

bool run_is_check(const struct run *run);

static inline int64_t number_in(json_object *event, const char *key)
{
    return json_object_get_int64(json_tree_member(event, key, json_type_int));
}

static inline bool is_set(json_object *event, const char *key)
{
    return json_object_get_boolean(json_tree_member(event, key, json_type_boolean));
}
