#include "tools/report/topics.h"

#include <stdlib.h>

#include "tools/report/runs_later.h"

enum { PART_BYTES = 4096 + 256 };

const struct topic_description topics[TOPIC_COUNT] = {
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
    [TOPIC_DENIALS] = {"denials", "Denials", "forbidden, and stopped", .budget = 8 * MIB},
    [TOPIC_REFUSALS] = {"refusals", "Refusals", "no policy can allow these", .budget = MIB},
    [TOPIC_APPROVALS] = {"approvals", "Approvals", "allowed at the review gate", .budget = 2 * MIB},
    [TOPIC_POLICY_CHANGES] = {"policy_changes", "Policy changes", "lines added to a policy",
                              .budget = MIB},
    [TOPIC_RUNS_LATER] = {"runs_later", "Changes that later run unconfined", "review before use",
                          .budget = 2 * MIB},
    [TOPIC_CHANGED] = {"changed", "Files changed", "", .budget = 16 * MIB, .files = true},
    [TOPIC_READ] = {"read", "Files read", "complete only if the run had --log-all",
                    .budget = 4 * MIB, .files = true},
    [TOPIC_DESTINATIONS] = {"destinations", "Destinations", "", .budget = 2 * MIB},
    [TOPIC_ESCAPES] = {"escapes", "Escapes",
                       "allowed, but unseen by the hooks; reads need --log-all", .budget = 2 * MIB},
};

const char *const part_names[PART_COUNT] = {"target",  "action",  "host", "requested",
                                            "command", "program", "rule", "note"};

enum { REMOVED, RENAMED, LINKED, DIRECTORY_MADE, ATTRIBUTES, WRITTEN, CHANGE_KINDS };

/* A change is told from the name of its call. The last kind takes whatever is left. */
static const struct {
    const char *name;
    const char *calls[6];
} change_kinds[CHANGE_KINDS] = {
    [REMOVED] = {"removed", {"unlink", "rmdir", "remove"}},
    [RENAMED] = {"renamed", {"rename"}},
    [LINKED] = {"linked", {"link"}},
    [DIRECTORY_MADE] = {"directory made", {"mkdir", "mkdtemp"}},
    [ATTRIBUTES] = {"attributes set", {"chmod", "chown", "utime", "attr", "acl"}},
    [WRITTEN] = {"written", {""}},
};

static uint32_t change_made_by(const char *call)
{
    if (strstr(call, "xattr")) /* removexattr removes no file */
        return 1U << ATTRIBUTES;
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++)
        for (const char *const *word = change_kinds[kind].calls; *word; word++)
            if (strstr(call, *word))
                return 1U << kind;
    return 0;
}

void text_add_changes(struct text *text, uint32_t changes)
{
    for (size_t kind = CHANGE_KINDS, start = text->length; kind-- > 0;) {
        if (changes >> kind & 1) {
            text_add(text, text->length > start ? ", " : "");
            text_add(text, change_kinds[kind].name);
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
void sections_add(struct report_section sections[TOPIC_COUNT], enum topic topic, struct row first,
                  const char *const parts[PART_COUNT])
{
    static char buffer[(PART_COUNT + 1) * PART_BYTES];
    struct text key = TEXT_OVER(buffer);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (parts[part])
            text_add_bytes(&key, parts[part], strnlen(parts[part], PART_BYTES));
        text_add_char(&key, '\0');
    }
    if (first.run && !topics[topic].files)
        text_add_number(&key, first.run->number, 1);
    struct report_section *section = &sections[topic];
    struct row *row = table_get(&section->rows, key.data, key.length);
    section->records++;
    if (!row) {
        section->unlisted++;
        return;
    }
    if (row->count == 0)
        *row = first;
    row->count += row->count < UINT32_MAX;
    row->changes |= first.changes;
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

static void add_phrase(struct text *note, const char *lead, const char *string)
{
    if (string[0]) {
        text_add(note, note->length ? "; " : "");
        text_add(note, lead);
        text_add(note, string);
    }
}

static void add_count(struct text *note, int64_t count, const char *meaning)
{
    if (count > 0) {
        text_add(note, note->length ? "; " : "");
        text_add_number(note, (uint64_t)count, 1);
        text_add(note, meaning);
    }
}

void describe_event(const struct log_record *record, const char *parts[PART_COUNT],
                    struct text *note)
{
    const char *subjects[] = {record->channel, record->call, record->policy_line, record->program,
                              record->reason};
    const char *subject = "";
    for (size_t i = 0; i < sizeof subjects / sizeof *subjects && !subject[0]; i++)
        subject = subjects[i];
    add_phrase(note, "", record->cause);
    add_phrase(note, "section ", record->section);
    add_phrase(note, "policy ", record->policy);
    add_phrase(note, "by ", record->user);
    add_phrase(note, record->policy_line[0] ? "reason: " : "",
               subject == record->reason ? "" : record->reason);
    add_count(note, record->lost, " records could not be stored");
    add_count(note, record->suppressed, " repeated denials or breaches were only counted");
    parts[TARGET] = subject;
    parts[PROGRAM] = subject == record->program ? "" : record->program;
    parts[NOTE] = note->data;
}

static enum topic topic_of_event(const struct log_record *record)
{
    static const char *const events[TOPIC_COUNT] = {
        [TOPIC_BLIND_SPOTS] = "blind-spot",       [TOPIC_OUT_OF_REACH] = "out-of-reach",
        [TOPIC_UNENFORCED] = "unenforced",        [TOPIC_REFUSALS] = "refusal",
        [TOPIC_POLICY_CHANGES] = "policy-change",
    };
    enum topic topic = 0;
    while (topic < TOPIC_COUNT && !(events[topic] && strcmp(events[topic], record->event) == 0))
        topic++;
    return record->lost > 0 || record->suppressed > 0 ? TOPIC_UNRECORDED : topic;
}

static bool add_event(struct report_section *sections, const struct log_record *record,
                      struct row place)
{
    char buffer[PART_BYTES];
    struct text note = TEXT_OVER(buffer);
    const char *parts[PART_COUNT] = {0};
    enum topic topic = topic_of_event(record);
    if (topic == TOPIC_COUNT)
        return false;
    describe_event(record, parts, &note);
    sections_add(sections, topic, place, parts);
    return true;
}

bool was_redirected(const struct log_record *record)
{
    const char *name = record->requested;
    while (starts_with(name, "./"))
        name += 2;
    size_t length = strlen(name), real_length = strlen(record->resolved);
    while (length > 0 && name[length - 1] == '/')
        length--;
    bool is_tail =
        length <= real_length && memcmp(record->resolved + real_length - length, name, length) == 0;
    return !is_tail && strcmp(name, ".") != 0;
}

static const char *other_name(const struct log_record *record)
{
    return strcmp(record->host, record->resolved) != 0 ? record->host : "";
}

static const char *decision_note(const struct log_record *record)
{
    if (strcmp(record->by, "timeout") == 0)
        return "nobody answered in time";
    if (strcmp(record->by, "human") == 0 && record->outcome == OUTCOME_DENY)
        return "refused at the review gate";
    return record->cause;
}

static bool add_decision(struct report_section *sections, const struct log_record *record,
                         struct row place)
{
    static const enum topic by_outcome[] = {TOPIC_APPROVALS, TOPIC_DENIALS, TOPIC_BREACHES};
    if (record->outcome == OUTCOME_ALLOW && strcmp(record->by, "human") != 0)
        return false;
    char buffer[PART_BYTES];
    struct text command = TEXT_OVER(buffer);
    text_add_command(&command, record);
    bool renamed = was_redirected(record) && strcmp(record->requested, record->host) != 0;
    const char *parts[PART_COUNT] = {
        [TARGET] = record->resolved, [ACTION] = action_names[record->action],
        [HOST] = other_name(record), [REQUESTED] = renamed ? record->requested : "",
        [COMMAND] = command.data,    [PROGRAM] = record->program,
        [RULE] = record->rule,       [NOTE] = decision_note(record),
    };
    sections_add(sections, by_outcome[record->outcome], place, parts);
    return true;
}

static bool is_stored_file(const char *path)
{
    return path[0] == '/' && (!path_within(path, "/dev") || path_within(path, "/dev/shm"));
}

static bool add_change(struct report_section *sections, const struct log_record *record,
                       struct row place)
{
    const char *path = record->resolved, *tmpdir = place.run->tmpdir;
    const char *parts[PART_COUNT] = {[TARGET] = path};
    if (!is_stored_file(path))
        return false;
    place.changes = change_made_by(record->call);
    sections_add(sections, TOPIC_CHANGED, place, parts);
    struct runs_later later = runs_later_as(path, place.changes & (1U << RENAMED | 1U << LINKED));
    if (!later.kind || (tmpdir[0] && path_within(path, tmpdir)))
        return false;
    char target[PART_BYTES];
    snprintf(target, sizeof target, "%.*s", (int)later.length, path);
    parts[TARGET] = target;
    parts[NOTE] = later.kind;
    parts[PROGRAM] = record->program;
    sections_add(sections, TOPIC_RUNS_LATER, place, parts);
    return true;
}

/* What came of a request that went ahead. */
static bool add_effect(struct report_section *sections, const struct log_record *record,
                       struct row place)
{
    const char *parts[PART_COUNT] = {[TARGET] = record->resolved};
    if (record->action == ACTION_WRITE)
        return add_change(sections, record, place);
    if (record->action == ACTION_READ) {
        sections_add(sections, TOPIC_READ, place, parts);
    } else if (record->action != ACTION_EXEC) {
        parts[ACTION] = action_names[record->action];
        parts[HOST] = other_name(record);
        parts[PROGRAM] = record->program;
        sections_add(sections, TOPIC_DESTINATIONS, place, parts);
    }
    return false;
}

bool sections_add_record(struct report_section sections[TOPIC_COUNT],
                         const struct log_record *record, struct row place)
{
    if (!is_request(record))
        return add_event(sections, record, place);
    if (!record->hooked && record->outcome == OUTCOME_ALLOW) {
        const char *parts[PART_COUNT] = {[TARGET] = record->program, [NOTE] = record->cause};
        sections_add(sections, TOPIC_ESCAPES, place, parts);
    }
    bool decided = add_decision(sections, record, place);
    return (record->outcome != OUTCOME_DENY && add_effect(sections, record, place)) || decided;
}

static int by_target(const void *a, const void *b)
{
    return strcmp(row_target(*(void *const *)a), row_target(*(void *const *)b));
}

void sections_finish(struct report_section sections[TOPIC_COUNT])
{
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        struct table *rows = &sections[topic].rows;
        if (topics[topic].files && rows->count)
            qsort(rows->values, rows->count, sizeof *rows->values, by_target);
    }
}
