#include "tools/report/topics.h"

#include <stdlib.h>

const struct topic_description topics[TOPIC_COUNT] = {
    [TOPIC_OPEN_ROUTES] = {"open_routes", "Open routes",
                           "what this run wrote may later run outside it; review these first",
                           .budget = MIB, .grave = true, .optional = true},
    [TOPIC_CHAIN_FAULTS] = {"chain_faults", "Chain faults",
                            "the log is not as the checker would have left it", .budget = MIB,
                            .grave = true},
    [TOPIC_DAMAGE] = {"damaged_lines", "Damaged lines", "not records; the rest was read",
                      .budget = MIB, .grave = true},
    [TOPIC_BREACHES] = {"breaches", "Breaches", "forbidden, and nothing stopped them",
                        .budget = 4 * MIB, .grave = true},
    [TOPIC_BLIND_SPOTS] = {"blind_spots", "Blind spots", "used, and the checker cannot see inside",
                           .budget = MIB, .grave = true},
    [TOPIC_OUT_OF_REACH] = {"out_of_reach", "Out of reach", "the hooks could not follow these",
                            .budget = MIB, .grave = true},
    [TOPIC_UNENFORCED] = {"unenforced", "Unenforced", "the run went on without these protections",
                          .budget = MIB, .grave = true},
    [TOPIC_UNRECORDED] = {"unrecorded", "Unrecorded", "missing from the log", .budget = MIB},
    [TOPIC_LIMITS] = {"limits", "Limits reached", "", .budget = MIB, .optional = true},
    [TOPIC_UNDO_LOST] = {"undo_lost", "Cannot be undone", "no copy was kept of what was there",
                         .budget = MIB, .optional = true},
    [TOPIC_ATTEMPTS] =
        {"attempts", "Attempts",
         "forbidden and attempted; no hook stopped them, but the kernel refuses them",
         .budget = 2 * MIB, .optional = true},
    [TOPIC_DENIALS] = {"denials", "Denials", "forbidden, and stopped", .budget = 8 * MIB},
    [TOPIC_REFUSALS] = {"refusals", "Refusals", "no policy can allow these", .budget = MIB},
    [TOPIC_APPROVALS] = {"approvals", "Approvals", "allowed at the review gate", .budget = 2 * MIB},
    [TOPIC_POLICY_CHANGES] = {"policy_changes", "Policy changes", "lines added to a policy",
                              .budget = MIB},
    [TOPIC_RUNS_LATER] = {"runs_later", "Changes that later run unconfined", "review before use",
                          .budget = 2 * MIB},
    [TOPIC_DIFFERENCES] = {"differences", "What the run changed",
                           "`agentguard diff` shows how, and `agentguard undo` puts it back",
                           .budget = MIB, .optional = true},
    [TOPIC_CHANGED] = {"changed", "Files changed", "", .budget = 16 * MIB, .files = true},
    [TOPIC_FAILED] = {"failed", "Calls that failed", "allowed, but they had no effect",
                      .budget = MIB, .optional = true},
    [TOPIC_READ] = {"read", "Files read", "complete only if the run had --log-all",
                    .budget = 4 * MIB, .files = true},
    [TOPIC_DESTINATIONS] = {"destinations", "Destinations", "", .budget = 2 * MIB},
    [TOPIC_ESCAPES] = {"escapes", "Escapes",
                       "allowed, but unseen by the hooks; reads need --log-all", .budget = 2 * MIB},
    [TOPIC_EXPECTED_DENIALS] = {"expected_denials", "Expected denials", "routine, and harmless",
                                .budget = MIB, .optional = true},
};

const char *const part_names[PART_COUNT] = {"target",  "action",  "host", "requested",
                                            "command", "program", "rule", "note"};

void text_add_changes(struct text *text, const struct row *row)
{
    for (size_t kind = CHANGE_KINDS, start = text->length; kind-- > 0;) {
        if (row->changes[kind]) {
            text_add(text, text->length > start ? ", " : "");
            text_add(text, change_names[kind]);
        }
    }
}

void sections_init(struct report_section sections[TOPIC_COUNT], size_t *reserve)
{
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        sections[topic] = (struct report_section){.rows = {.value_size = sizeof(struct row),
                                                           .budget = topics[topic].budget,
                                                           .reserve = reserve}};
}

/* A row's key is its parts, each ending in a NUL, and then its run. */
static struct text key_of(enum topic topic, const struct run *run,
                          const char *const parts[PART_COUNT])
{
    static char buffer[(PART_COUNT + 1) * PART_BYTES];
    struct text key = TEXT_OVER(buffer);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (parts[part])
            text_add_bytes(&key, parts[part], strnlen(parts[part], PART_BYTES));
        text_add_char(&key, '\0');
    }
    if (run && !topics[topic].files)
        text_add_number(&key, run->number, 1);
    return key;
}

void sections_add(struct report_section sections[TOPIC_COUNT], enum topic topic, struct row first,
                  const char *const parts[PART_COUNT])
{
    struct text key = key_of(topic, first.run, parts);
    struct report_section *section = &sections[topic];
    struct row *row = table_get(&section->rows, key.data, key.length);
    section->records++;
    if (!row) {
        section->unlisted++;
        return;
    }
    if (row->count == 0)
        *row = (struct row){.run = first.run, .line = first.line, .time = first.time};
    if (__builtin_add_overflow(row->count, first.count ? first.count : 1, &row->count))
        row->count = UINT32_MAX;
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++)
        if (first.changes[kind] && row->changes[kind] < UINT8_MAX)
            row->changes[kind]++;
    row->unconfirmed |= first.unconfirmed;
}

void sections_take_back(struct report_section sections[TOPIC_COUNT], enum topic topic,
                        struct row change, const char *const parts[PART_COUNT])
{
    struct text key = key_of(topic, change.run, parts);
    struct row *row = table_find(&sections[topic].rows, key.data, key.length);
    for (size_t kind = 0; row && kind < CHANGE_KINDS; kind++) {
        if (change.changes[kind] && row->changes[kind] > 0 && row->count > 0) {
            if (row->changes[kind] < UINT8_MAX)
                row->changes[kind]--;
            row->count--;
            sections[topic].records--;
        }
    }
}

const char *row_target(const struct row *row)
{
    return (const char *)(row + 1);
}

void row_parts(const struct row *row, const char *parts[PART_COUNT])
{
    parts[0] = row_target(row);
    for (enum part part = 1; part < PART_COUNT; part++)
        parts[part] = parts[part - 1] + strlen(parts[part - 1]) + 1;
}

static int by_target(const void *a, const void *b)
{
    return strcmp(row_target(*(void *const *)a), row_target(*(void *const *)b));
}

static void drop_empty_rows(struct table *rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (((const struct row *)rows->values[i])->count > 0)
            rows->values[kept++] = rows->values[i];
    rows->count = kept;
}

void sections_finish(struct report_section sections[TOPIC_COUNT])
{
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        struct table *rows = &sections[topic].rows;
        drop_empty_rows(rows);
        if (topics[topic].files && rows->count)
            qsort(rows->values, rows->count, sizeof *rows->values, by_target);
    }
}
