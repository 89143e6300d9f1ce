/* A hash table with a memory budget, so that no log can make the report grow without bound. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

#define MIB ((size_t)1024 * 1024)

struct table {
    size_t value_size;
    size_t budget;   /* the bytes that may still be spent */
    size_t *reserve; /* bytes shared with other tables, for when the budget is spent; or NULL */
    void **values;   /* in the order added; the owner may sort them once the table is complete */
    size_t count;

    struct table_slot *slots;
    size_t slot_count;
    struct arena arena;
};

/* The key's value, added as zeroes if it is new. NULL once the budget is spent. */
void *table_get(struct table *table, const void *key, size_t length);
void *table_find(const struct table *table, const void *key, size_t length);

/* The key that a value was added under, followed by a NUL. */
const char *table_key(const struct table *table, const void *value);

/* Zeroed memory that lasts as long as the table, or NULL once the budget is spent. */
void *table_take(struct table *table, size_t size);

void table_free(struct table *table);

/* Like realloc and calloc, but these end the process when memory runs out. */
void *resize_array(void *array, size_t count, size_t size);
void *new_array(size_t count, size_t size);
