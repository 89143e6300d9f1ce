#include "base/repeats.h"

#include "base/text.h"

enum { PROBES = 8 };

/* Each slot holds a hash above an 8-bit count. */
unsigned repeats_count(_Atomic uint64_t *slots, size_t slot_count, unsigned kind,
                       const char *target)
{
    uint64_t hash = hash_bytes(HASH_SEED + kind, target, strlen(target));
    size_t slot = hash % slot_count;
    for (size_t i = 0; i < PROBES && slots[slot] && slots[slot] >> 8 != hash >> 8; i++)
        slot = (slot + 1) % slot_count;
    uint64_t found = slots[slot];
    unsigned count = found >> 8 == hash >> 8 ? found & UINT8_MAX : 0;
    slots[slot] = (hash >> 8 << 8) | (count < UINT8_MAX ? count + 1 : count);
    return count;
}
