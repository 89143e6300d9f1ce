#include "load/inject.h"

static const char preload_name[] = "LD_PRELOAD=";
static const char library_name[] = "libagentguard.so";

/* Moves *list past the next element, and returns its length. */
static size_t next_element(const char **list, const char **element)
{
    *element = *list + strspn(*list, PRELOAD_SEPARATORS);
    size_t length = strcspn(*element, PRELOAD_SEPARATORS);
    *list = *element + length;
    return length;
}

static bool is_library(const char *element, size_t length, const char *library)
{
    return strncmp(element, library, length) == 0 && !library[length];
}

/* Under any spelling: a second copy of the shim would judge and log everything twice. */
static bool is_a_shim(const char *element, size_t length, const char *library)
{
    const char *slash = memrchr(element, '/', length), *name = slash ? slash + 1 : element;
    return is_library(element, length, library) ||
           is_library(name, length - (size_t)(name - element), library_name);
}

static bool ends_with_library(const char *list, const char *library)
{
    const char *element;
    for (size_t length; (length = next_element(&list, &element));)
        if (is_a_shim(element, length, library))
            return !*list && is_library(element, length, library);
    return false;
}

bool injection_is_present(const struct injection *injection, char *const *environment)
{
    const struct serialized *serialized = injection->serialized;
    unsigned missing_parts = (1U << serialized->count) - 1;
    bool preloaded = false;
    for (; environment && *environment; environment++) {
        const char *entry = *environment;
        if (entry[0] == 'L' && starts_with(entry, preload_name)) {
            if (!(preloaded = ends_with_library(entry + strlen(preload_name), injection->library)))
                return false;
        } else if (entry[0] == 'A' && starts_with(entry, SERIALIZED_PREFIX)) {
            size_t part = (size_t)(entry[strlen(SERIALIZED_PREFIX)] - '0');
            if (part >= serialized->count || strcmp(entry, serialized->parts[part]) != 0)
                return false;
            missing_parts &= ~(1U << part);
        }
    }
    return preloaded && !missing_parts && injection->preload && !injection->extra;
}

/* The loader obeys the last LD_PRELOAD. Counts the slots that the new array needs. */
static const char *survey(char *const *environment, size_t *slots)
{
    const char *preloads = "";
    *slots = SERIALIZED_MAX_PARTS + 3;
    for (; environment && *environment; environment++, ++*slots)
        if (starts_with(*environment, preload_name))
            preloads = *environment + strlen(preload_name);
    return preloads;
}

size_t injection_size(const struct injection *injection, char *const *environment)
{
    size_t slots, preloads = strlen(survey(environment, &slots));
    return slots * sizeof(char *) + sizeof preload_name + preloads + 1 + strlen(injection->library);
}

/* The shim goes last: it calls the kernel itself, so a preload after it would be skipped. */
static bool write_preloads(const struct injection *injection, const char *list, char *entry)
{
    char *start = stpcpy(entry, preload_name), *end = start;
    const char *element;
    for (size_t length; (length = next_element(&list, &element));) {
        if (is_a_shim(element, length, injection->library))
            continue;
        end = mempcpy(end, element, length);
        *end++ = ':';
    }
    if (injection->preload)
        stpcpy(end, injection->library);
    else if (end > start)
        end[-1] = '\0';
    return *start != '\0';
}

static bool is_replaced(const struct injection *injection, const char *entry)
{
    const char *extra = injection->extra;
    return starts_with(entry, preload_name) || starts_with(entry, SERIALIZED_PREFIX) ||
           (extra && strncmp(entry, extra, strcspn(extra, "=") + 1) == 0);
}

char **injection_apply(const struct injection *injection, char *const *environment, void *space)
{
    size_t slots;
    const char *preloads = survey(environment, &slots);
    char **result = space, **next = result, *preload_entry = (char *)(result + slots);
    for (; environment && *environment; environment++)
        if (!is_replaced(injection, *environment))
            *next++ = *environment;
    if (injection->extra)
        *next++ = (char *)injection->extra;
    if (write_preloads(injection, preloads, preload_entry))
        *next++ = preload_entry;
    for (size_t i = 0; i < injection->serialized->count; i++)
        *next++ = injection->serialized->parts[i];
    *next = NULL;
    return result;
}

const char *private_tmp_entry(const struct policy *policy, struct arena *arena)
{
    if (!policy->private_tmp)
        return NULL;
    char *entry = arena_take(arena, sizeof "TMPDIR=" + strlen(policy->private_tmp));
    stpcpy(stpcpy(entry, "TMPDIR="), policy->private_tmp);
    return entry;
}
