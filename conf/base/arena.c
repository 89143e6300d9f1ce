#include "base/arena.h"

#include <string.h>

#include "base/status.h"
#include "base/sys.h"

enum { BLOCK_SIZE = 128 * 1024, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *previous;
    size_t size;
};

static void add_block(struct arena *arena, size_t wanted)
{
    size_t size = wanted + BLOCK_SIZE;
    struct arena_block *block = sys_map(size);
    if (!block) {
        static const char message[] = "agentguard: out of memory\n";
        sys_write_all(2, message, sizeof message - 1);
        sys_call(SYS_exit_group, STATUS_OWN_FAILURE);
        __builtin_unreachable();
    }
    *block = (struct arena_block){arena->blocks, size};
    *arena = (struct arena){(char *)(block + 1), size - sizeof *block, block};
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena->left)
        add_block(arena, size);
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

char *arena_copy(struct arena *arena, const char *text)
{
    size_t length = strlen(text);
    return memcpy(arena_take(arena, length + 1), text, length + 1);
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks; block;) {
        struct arena_block *previous = block->previous;
        sys_unmap(block, block->size);
        block = previous;
    }
    *arena = (struct arena){0};
}
