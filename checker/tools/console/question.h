/* The question that `approve --json` has open. */
#pragma once

#include "tools/console/state.h"

void question_take_event(struct console *console, json_object *event);
void question_forget(struct console *console);

/* "read /etc/shadow" */
const char *question_request(json_object *event, struct arena *arena);

void question_describe(struct page *page, json_object *event);

/* By its id, so that the answer cannot land on a later question. */
void question_answer(struct console *console, int64_t id, const char *answer);
