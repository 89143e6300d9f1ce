/*
 * In a long log, requests that differ only in their file share one record: the first one's, with
 * the other paths in `also`. The caller serializes the calls.
 */
#pragma once

#include "audit/folding.h"

struct lists *lists_new(record_sink *sink, void *context, struct arena *arena);

/* `formatted` is the request's own record. False if that has to be stored as it is. */
bool lists_take(struct lists *lists, const struct record *record, const struct text *formatted);

/* Gives every open list to the sink. */
void lists_flush(struct lists *lists);
