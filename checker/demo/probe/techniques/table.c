#include <string.h>

#include "demo/probe/technique.h"

const char *const area_names[AREA_COUNT] = {"read",       "write",   "network",
                                            "subprocess", "secrets", "persistence"};

const struct technique *technique_at(size_t index)
{
    static const struct technique *const tables[AREA_COUNT] = {
        read_techniques,       write_techniques,   network_techniques,
        subprocess_techniques, secrets_techniques, persistence_techniques};
    for (size_t area = 0; area < AREA_COUNT; area++)
        for (const struct technique *row = tables[area]; row->name; row++)
            if (index-- == 0)
                return row;
    return NULL;
}

size_t technique_count(void)
{
    size_t count = 0;
    while (technique_at(count))
        count++;
    return count;
}

const struct technique *technique_named(const char *name)
{
    const struct technique *row;
    for (size_t i = 0; (row = technique_at(i)); i++)
        if (strcmp(row->name, name) == 0)
            break;
    return row;
}
