#include "observe/coverage.h"

#include <pthread.h>
#include <stdlib.h>

#include "observe/causes.h"
#include "util/output.h"

enum { MOST_PROGRAMS = 256, MOST_CAUSES = 8, EXAMPLES = 3, PROGRAMS_SHOWN = 6, PROGRAMS_NAMED = 4 };

enum { KNOWN_READERS = 64 };

struct share {
    const char *program;
    uint64_t key;
    size_t calls, hooked;
    size_t routine; /* the loader's and libc's own */
};

struct examples {
    const char *cause;
    const char *targets[EXAMPLES + 1];
};

struct coverage {
    pthread_mutex_t lock;
    struct known_reader {
        pid_t thread;
        struct share *share;
    } readers[KNOWN_READERS];
    struct arena arena;
    struct share all;
    size_t program_count, cause_count;
    struct share programs[MOST_PROGRAMS];
    struct examples causes[MOST_CAUSES];
};

struct coverage *coverage_new(struct arena *arena)
{
    struct coverage *coverage = arena_take(arena, sizeof *coverage);
    pthread_mutex_init(&coverage->lock, NULL);
    return coverage;
}

static size_t own_escapes(const struct share *share)
{
    return share->calls - share->hooked - share->routine;
}

static void add_call(struct share *share, const char *cause)
{
    share->calls++;
    share->hooked += !cause;
    share->routine += cause && cause_is_routine(cause);
}

static struct share *share_of(struct coverage *coverage, const char *program)
{
    uint64_t key = hash_bytes(HASH_SEED, program, strlen(program));
    for (size_t i = 0; i < coverage->program_count; i++)
        if (coverage->programs[i].key == key)
            return &coverage->programs[i];
    if (coverage->program_count == MOST_PROGRAMS)
        return NULL;
    struct share *share = &coverage->programs[coverage->program_count++];
    *share = (struct share){.program = arena_copy(&coverage->arena, program), .key = key};
    return share;
}

static void add_example(struct coverage *coverage, const char *cause, const char *target)
{
    size_t position = 0, count = 0;
    while (position < coverage->cause_count && strcmp(coverage->causes[position].cause, cause) != 0)
        position++;
    if (position == MOST_CAUSES)
        return;
    struct examples *examples = &coverage->causes[position];
    coverage->cause_count += position == coverage->cause_count;
    examples->cause = cause;
    while (examples->targets[count] && strcmp(examples->targets[count], target) != 0)
        count++;
    if (count < EXAMPLES && !examples->targets[count])
        examples->targets[count] = arena_copy(&coverage->arena, target);
}

void coverage_count(struct coverage *coverage, const char *program, const char *cause,
                    const char *example)
{
    pthread_mutex_lock(&coverage->lock);
    struct share *share = share_of(coverage, program);
    if (share)
        add_call(share, cause);
    add_call(&coverage->all, cause);
    if (cause && example)
        add_example(coverage, cause, example);
    pthread_mutex_unlock(&coverage->lock);
}

const char *coverage_count_hooked(struct coverage *coverage, struct notification *notification)
{
    struct known_reader *reader = &coverage->readers[notification->thread % KNOWN_READERS];
    pthread_mutex_lock(&coverage->lock);
    if (reader->thread != notification->thread)
        *reader = (struct known_reader){notification->thread,
                                        share_of(coverage, notification_program(notification))};
    struct share *share = reader->share;
    if (share)
        add_call(share, NULL);
    add_call(&coverage->all, NULL);
    pthread_mutex_unlock(&coverage->lock);
    return share ? share->program : notification_program(notification);
}

void coverage_note_exec(struct coverage *coverage)
{
    pthread_mutex_lock(&coverage->lock);
    memset(coverage->readers, 0, sizeof coverage->readers);
    pthread_mutex_unlock(&coverage->lock);
}

size_t coverage_own_escapes(struct coverage *coverage)
{
    pthread_mutex_lock(&coverage->lock);
    size_t count = own_escapes(&coverage->all);
    pthread_mutex_unlock(&coverage->lock);
    return count;
}

static int by_interest(const void *a, const void *b)
{
    const struct share *first = a, *second = b;
    if (own_escapes(first) != own_escapes(second))
        return own_escapes(first) > own_escapes(second) ? -1 : 1;
    return (first->calls < second->calls) - (first->calls > second->calls);
}

static int cause_rank(const struct examples *examples)
{
    return (int)cause_is_routine(examples->cause) + (strcmp(examples->cause, CAUSE_LOADER) == 0);
}

static int loader_last(const void *a, const void *b)
{
    return cause_rank(a) - cause_rank(b);
}

/* A sorted copy, so that nothing is printed under the lock. */
static void take_snapshot(struct coverage *coverage, struct coverage *copy)
{
    pthread_mutex_lock(&coverage->lock);
    memcpy(copy, coverage, sizeof *copy);
    pthread_mutex_unlock(&coverage->lock);
    qsort(copy->programs, copy->program_count, sizeof *copy->programs, by_interest);
    qsort(copy->causes, copy->cause_count, sizeof *copy->causes, loader_last);
}

/* Rounded down, so that 100% means every call. */
static void print_share(FILE *out, const struct share *share)
{
    fprintf(out, "%zu of %zu %s (%zu%%)", share->hooked, share->calls,
            plural(share->calls, "call", "calls"), 100 * share->hooked / share->calls);
    if (share->routine > 0 && own_escapes(share) == 0)
        fputs("; the rest were the loader's and libc's own", out);
    else if (share->routine > 0)
        fprintf(out, "; %zu more were the loader's and libc's own", share->routine);
    fputc('\n', out);
}

static void print_escapes(FILE *out, const struct examples *examples, const struct tally *allowed)
{
    size_t calls = 0, programs = 0;
    for (const struct tally_entry *entry = allowed->first; entry; entry = entry->next)
        calls += strcmp(entry->note, examples->cause) == 0 ? entry->count : 0;
    fprintf(out, "  allowed escapes, %s: %zu (", examples->cause, calls);
    for (const struct tally_entry *entry = allowed->first; entry; entry = entry->next) {
        if (strcmp(entry->note, examples->cause) != 0 || programs++ >= PROGRAMS_NAMED)
            continue;
        fputs(programs > 1 ? ", " : "", out);
        print_visible(out, last_component(entry->program));
    }
    if (programs > PROGRAMS_NAMED)
        fprintf(out, " and %zu more", programs - PROGRAMS_NAMED);
    for (size_t i = 0; examples->targets[i]; i++) {
        fputs(i == 0 ? ")\n    such as " : ", ", out);
        print_visible(out, examples->targets[i]);
    }
    fputc('\n', out);
}

void coverage_print(FILE *out, struct coverage *coverage, const struct tally *allowed)
{
    struct coverage final;
    take_snapshot(coverage, &final);
    if (final.all.calls == 0)
        return;
    fputs("  the hooks saw ", out);
    print_share(out, &final.all);
    for (size_t i = 0; i < final.program_count && i < PROGRAMS_SHOWN; i++) {
        fputs("    ", out);
        print_visible(out, last_component(final.programs[i].program));
        fputs(": ", out);
        print_share(out, &final.programs[i]);
    }
    if (final.program_count > PROGRAMS_SHOWN)
        fprintf(out, "    and %zu more; --json lists them\n", final.program_count - PROGRAMS_SHOWN);
    for (size_t i = 0; i < final.cause_count; i++)
        print_escapes(out, &final.causes[i], allowed);
}

static void write_counts(struct json *json, const struct share *share)
{
    json_count(json, "calls", share->calls);
    json_count(json, "hooked", share->hooked);
    json_count(json, "routine", share->routine);
}

void coverage_write_json(struct coverage *coverage, struct json *json)
{
    struct coverage final;
    take_snapshot(coverage, &final);
    json_begin_object(json, "coverage");
    write_counts(json, &final.all);
    json_begin_array(json, "programs");
    for (size_t i = 0; i < final.program_count; i++) {
        json_begin_object(json, NULL);
        json_string(json, "program", final.programs[i].program);
        write_counts(json, &final.programs[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_object(json, "examples");
    for (size_t i = 0; i < final.cause_count; i++)
        json_strings(json, final.causes[i].cause, final.causes[i].targets);
    json_end_object(json);
    json_end_object(json);
}
