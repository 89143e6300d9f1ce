/* Which items each list shows, and moving the cursor among them. */
#pragma once

#include "tools/console/state.h"

struct shown_items {
    struct item **items;
    int count;
};

/* Of the selected run, in order. Each cause is followed by some of its denials. */
struct shown_items items_to_show(const struct model *model, enum list_kind kind,
                                 struct arena *arena);

/* The selected item, if it is of this kind; else NULL. */
struct item *selected(const struct console *console, enum list_kind kind);

/* The list that has the cursor, or LIST_COUNT for the runs. */
enum list_kind focused_list(const struct model *model);

void move_cursor(struct console *console, int rows);

/* To the next list that is not empty, or with -1 to the one before. */
void move_focus(struct console *console, int direction);
