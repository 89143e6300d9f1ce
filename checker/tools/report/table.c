#include "tools/report/table.h"

#include <stdlib.h>
#include <sys/auxv.h>

#include "base/status.h"
#include "base/text.h"
#include "util/output.h"

/* An entry is its key's length, its value, and its key. */
struct table_slot {
    uint32_t hash;
    uint32_t position; /* in `values`, from 1; 0 if the slot is free */
};

enum { FIRST_SLOT_COUNT = 64, INDEX_BYTES = 4 * sizeof(struct table_slot) + sizeof(void *) };

static void *or_give_up(void *memory)
{
    if (!memory) {
        say("out of memory");
        exit(STATUS_OWN_FAILURE);
    }
    return memory;
}

void *resize_array(void *array, size_t count, size_t size)
{
    return or_give_up(reallocarray(array, count ? count : 1, size));
}

void *new_array(size_t count, size_t size)
{
    return or_give_up(calloc(count ? count : 1, size));
}

/* A guarded program chooses the keys, so the seed is one that it cannot know. */
static uint32_t hash_key(const void *key, size_t length)
{
    static uint64_t seed;
    if (!seed)
        seed = hash_bytes(HASH_SEED, (const void *)getauxval(AT_RANDOM), 16);
    return (uint32_t)(hash_bytes(seed, key, length) * 0x9e3779b97f4a7c15U >> 32);
}

const char *table_key(const struct table *table, const void *value)
{
    return (const char *)value + table->value_size;
}

static bool has_key(const struct table *table, const size_t *value, const void *key, size_t length)
{
    return value[-1] == length && memcmp(table_key(table, value), key, length) == 0;
}

/* The key's slot, or the free one where it belongs. */
static struct table_slot *find_slot(const struct table *table, uint32_t hash, const void *key,
                                    size_t length)
{
    for (size_t at = hash;; at++) {
        struct table_slot *slot = &table->slots[at & (table->slot_count - 1)];
        if (!slot->position ||
            (slot->hash == hash && has_key(table, table->values[slot->position - 1], key, length)))
            return slot;
    }
}

static void grow(struct table *table)
{
    size_t count = table->slot_count ? 2 * table->slot_count : FIRST_SLOT_COUNT;
    struct table_slot *slots = new_array(count, sizeof *slots);
    for (size_t i = 0; i < table->slot_count; i++) {
        size_t at = table->slots[i].hash;
        while (table->slots[i].position && slots[at & (count - 1)].position)
            at++;
        if (table->slots[i].position)
            slots[at & (count - 1)] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    table->values = resize_array(table->values, count / 2 + 1, sizeof *table->values);
}

static bool spend(struct table *table, size_t bytes)
{
    size_t *purse = bytes > table->budget && table->reserve ? table->reserve : &table->budget;
    bool affordable = bytes <= *purse;
    *purse -= affordable ? bytes : 0;
    return affordable;
}

void *table_take(struct table *table, size_t size)
{
    return spend(table, size) ? arena_take(&table->arena, size) : NULL;
}

void *table_find(const struct table *table, const void *key, size_t length)
{
    if (!table->count)
        return NULL;
    const struct table_slot *slot = find_slot(table, hash_key(key, length), key, length);
    return slot->position ? table->values[slot->position - 1] : NULL;
}

void *table_get(struct table *table, const void *key, size_t length)
{
    if (2 * table->count >= table->slot_count)
        grow(table);
    uint32_t hash = hash_key(key, length);
    struct table_slot *slot = find_slot(table, hash, key, length);
    if (slot->position)
        return table->values[slot->position - 1];
    size_t size = sizeof length + table->value_size + length + 1;
    size_t *entry = spend(table, INDEX_BYTES) ? table_take(table, size) : NULL;
    if (!entry)
        return NULL;
    *entry = length;
    char *value = (char *)(entry + 1);
    memcpy(value + table->value_size, key, length);
    table->values[table->count++] = value;
    *slot = (struct table_slot){hash, (uint32_t)table->count};
    return value;
}

void table_free(struct table *table)
{
    free(table->slots);
    free(table->values);
    arena_free(&table->arena);
}
