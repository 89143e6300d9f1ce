#include "git/index.h"

#include <limits.h>

#include "base/text.h"

enum { HEADER_BYTES = 12, MODE_OFFSET = 24, STATUS_BYTES = 40, SHA1_BYTES = 20, SHA256_BYTES = 32 };
enum { FLAG_EXTENDED = 0x4000, NAME_LENGTH_MASK = 0xfff, PREFIX_COMPRESSED_VERSION = 4 };

static size_t big_endian(const char *bytes, size_t count)
{
    size_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | (unsigned char)bytes[i];
    return value;
}

/* Replaces what follows `root` in `path`. Returns the next entry, or NULL if this one is not whole.
 */
static const char *read_entry(const struct contents *index, const char *entry, size_t id_bytes,
                              struct text *path, size_t root)
{
    const char *end = index->data + index->length;
    if (end - entry < (ptrdiff_t)(STATUS_BYTES + id_bytes + 4))
        return NULL;
    size_t flags = big_endian(entry + STATUS_BYTES + id_bytes, 2), kept = root;
    const char *name = entry + STATUS_BYTES + id_bytes + (flags & FLAG_EXTENDED ? 4 : 2);
    bool compressed = big_endian(index->data + 4, 4) == PREFIX_COMPRESSED_VERSION;
    if (compressed) {
        size_t dropped = *name & 0x7f;
        while (*name++ & 0x80)
            dropped = (dropped + 1) << 7 | (*name & 0x7f);
        if (name > end || dropped > path->length - root)
            return NULL;
        kept = path->length - dropped;
    }
    text_cut(path, kept);
    text_add(path, name);
    if (path->length - root != (flags & NAME_LENGTH_MASK))
        return NULL;
    size_t length = (size_t)(name - entry) + strlen(name);
    return entry + (compressed ? length + 1 : (length + 8) & ~(size_t)7);
}

/* Returns the first entry, or NULL if this is no index. */
static const char *begin(const struct contents *index, struct text *path, size_t *id_bytes)
{
    if (index->length < HEADER_BYTES || !starts_with(index->data, "DIRC"))
        return NULL;
    const char *entry = index->data + HEADER_BYTES;
    size_t root = path->length;
    *id_bytes = read_entry(index, entry, SHA1_BYTES, path, root) ? SHA1_BYTES : SHA256_BYTES;
    text_cut(path, root);
    return entry;
}

const char *git_index_find(const struct contents *index, const char *tree,
                           bool (*wanted)(const void *context, const char *path),
                           const void *context, struct arena *arena)
{
    struct text path = text_over(arena_take(arena, PATH_MAX), PATH_MAX);
    text_add(&path, tree);
    text_add_char(&path, '/');
    size_t root = path.length, id_bytes;
    const char *entry = begin(index, &path, &id_bytes);
    for (size_t left = entry ? big_endian(index->data + 8, 4) : 0;
         left > 0 && (entry = read_entry(index, entry, id_bytes, &path, root)); left--)
        if (wanted(context, path.data))
            return path.data;
    return NULL;
}

uint64_t git_index_hash(const struct contents *index, struct arena *arena)
{
    struct text path = text_over(arena_take(arena, PATH_MAX), PATH_MAX);
    size_t id_bytes;
    uint64_t hash = HASH_SEED;
    const char *entry = begin(index, &path, &id_bytes);
    for (size_t left = entry ? big_endian(index->data + 8, 4) : 0; left > 0; left--) {
        const char *next = read_entry(index, entry, id_bytes, &path, 0);
        if (!next)
            return 0;
        hash = hash_bytes(hash, entry + MODE_OFFSET, 4);
        hash = hash_bytes(hash, entry + STATUS_BYTES, id_bytes + 2);
        hash = hash_bytes(hash, path.data, path.length);
        entry = next;
    }
    return entry ? hash : 0;
}
