#include "report/json.h"

#include <inttypes.h>

#include "report/fold.h"

enum { PAGE_ROWS = 1000, PAGE_PROCESSES = 50000, STRING_SIZE = 16 * 1024 };

/* Returns false if the string was not UTF-8. */
static bool write_string(const struct json *json, const char *string)
{
    static char visible_buffer[STRING_SIZE], quoted_buffer[LONGEST_ESCAPE * RECORD_SIZE + 3];
    struct text visible = TEXT_OVER(visible_buffer), quoted = TEXT_OVER(quoted_buffer);
    if (json->for_page)
        text_add_visible(&visible, string);
    bool exact = text_add_json(&quoted, json->for_page ? visible.data : string);
    const char *rest = quoted.data;
    for (const char *bracket; json->for_page && (bracket = strchr(rest, '<')); rest = bracket + 1)
        fprintf(json->stream, "%.*s\\u003c", (int)(bracket - rest), rest);
    fputs(rest, json->stream);
    return exact || json->for_page;
}

void json_string(const struct json *json, const char *string)
{
    write_string(json, string);
}

void json_field(const struct json *json, const char *key, const char *value)
{
    if (!value || !value[0])
        return;
    fprintf(json->stream, ",\"%s\":", key);
    if (write_string(json, value))
        return;
    fprintf(json->stream, ",\"%s_hex\":\"", key);
    for (; *value; value++)
        fprintf(json->stream, "%02x", (unsigned char)*value);
    fputc('"', json->stream);
}

static void write_number(const struct json *json, const char *key, uint64_t value)
{
    fprintf(json->stream, ",\"%s\":%" PRIu64, key, value);
}

static void write_boolean(const struct json *json, const char *key, bool value)
{
    fprintf(json->stream, ",\"%s\":%s", key, value ? "true" : "false");
}

static void write_time(const struct json *json, const char *key, int64_t time)
{
    char formatted[TIME_SIZE];
    format_time(formatted, time);
    fprintf(json->stream, ",\"%s\":\"%s\"", key, formatted);
}

static void write_arguments(const struct json *json, const struct arguments *arguments)
{
    if (json->for_page) {
        char buffer[STRING_SIZE];
        struct text command = TEXT_OVER(buffer);
        text_add_arguments(&command, arguments);
        json_field(json, "command", command.data);
        return;
    }
    const char *argument = arguments->bytes;
    fputs(",\"argv\":[", json->stream);
    for (uint32_t i = 0; i < arguments->count; i++, argument += strlen(argument) + 1) {
        fputs(i ? "," : "", json->stream);
        json_string(json, argument);
    }
    fputs(arguments->cut ? "],\"argv_cut\":true" : "]", json->stream);
}

static size_t bounded(const struct json *json, size_t count, size_t limit)
{
    return json->for_page && count > limit ? limit : count;
}

static void write_runs(const struct json *json, const struct table *runs)
{
    write_number(json, "run_count", runs->count);
    fputs(",\n\"runs\":[", json->stream);
    for (size_t i = 0; i < bounded(json, runs->count, PAGE_ROWS); i++) {
        const struct run *run = runs->values[i];
        fprintf(json->stream, "%s\n{\"records\":%zu", i ? "," : "", run->records);
        json_field(json, "run", run->id);
        json_field(json, "layer", run->layer);
        write_arguments(json, &run->command);
        json_field(json, "workspace", run->workspace);
        json_field(json, "policy", run->policy);
        json_field(json, "policy_digest", run->policy_digest);
        write_time(json, "first_time", run->first_time);
        write_time(json, "last_time", run->last_time);
        if (run->status >= 0)
            write_number(json, "status", (uint64_t)run->status);
        write_boolean(json, "reads_unseen", run->reads_unseen);
        json_field(json, "chain", chain_state_names[chain_state(&run->chain)]);
        json_field(json, "hash", run->chain.hash);
        fputc('}', json->stream);
    }
    fputc(']', json->stream);
}

static void write_row(const struct json *json, const struct row *row)
{
    char buffer[128];
    struct text changes = TEXT_OVER(buffer);
    const char *parts[PART_COUNT];
    row_parts(row, parts);
    text_add_changes(&changes, row->changes);
    fprintf(json->stream, "\n{\"count\":%" PRIu32, row->count);
    for (enum part part = 0; part < PART_COUNT; part++)
        json_field(json, part_names[part], parts[part]);
    json_field(json, "changes", changes.data);
    if (row->line)
        write_number(json, "line", row->line);
    if (row->run) {
        json_field(json, "run", row->run->id);
        write_time(json, "time", row->time);
    }
    fputc('}', json->stream);
}

static void write_folded_rows(const struct json *json, const struct table *rows)
{
    struct group groups[MOST_GROUPS];
    size_t count = fold_paths(rows, MOST_GROUPS, groups);
    for (size_t i = 0; i < count; i++) {
        char buffer[STRING_SIZE];
        struct text directory = TEXT_OVER(buffer);
        fputs(i ? "," : "", json->stream);
        if (groups[i].count == 1) {
            write_row(json, rows->values[groups[i].first]);
            continue;
        }
        text_add_group(&directory, rows, &groups[i]);
        fprintf(json->stream, "\n{\"paths\":%zu", groups[i].count);
        json_field(json, "target", directory.data);
        fputc('}', json->stream);
    }
}

static void write_section(const struct json *json, enum topic topic,
                          const struct report_section *section)
{
    const struct table *rows = &section->rows;
    fprintf(json->stream, "\n\"%s\":{\"records\":%zu", topics[topic].key, section->records);
    write_number(json, "unlisted", section->unlisted);
    if (json->for_page) {
        write_number(json, "row_count", rows->count);
        json_field(json, "title", topics[topic].title);
        json_field(json, "meaning", topics[topic].meaning);
        write_boolean(json, "grave", topics[topic].grave);
    }
    fputs(",\"rows\":[", json->stream);
    if (json->for_page && topics[topic].files) {
        write_folded_rows(json, rows);
    } else {
        for (size_t i = 0; i < bounded(json, rows->count, PAGE_ROWS); i++) {
            fputs(i ? "," : "", json->stream);
            write_row(json, rows->values[i]);
        }
    }
    fputs("]}", json->stream);
}

static void write_sections(const struct json *json, const struct report *report, const char *key,
                           enum topic first, enum topic end)
{
    fprintf(json->stream, ",\n\"%s\":{", key);
    for (enum topic topic = first; topic < end; topic++) {
        fputs(topic > first ? "," : "", json->stream);
        write_section(json, topic, &report->sections[topic]);
    }
    fputc('}', json->stream);
}

static void write_process(const struct json *json, const struct process *process)
{
    fprintf(json->stream, "\n{\"id\":%" PRIu32, process->number);
    if (process->parent) {
        write_number(json, "parent", process->parent->number);
        json_field(json, "link", link_names[process->link]);
    }
    write_number(json, "pid", (uint64_t)process->pid);
    json_field(json, "resolved", process->resolved);
    json_field(json, "interpreter", process->interpreter);
    write_arguments(json, &process->arguments);
    json_field(json, "verdict", outcome_names[process->outcome]);
    write_number(json, "denials", process->outcomes[OUTCOME_DENY]);
    write_number(json, "breaches", process->outcomes[OUTCOME_BREACH]);
    write_number(json, "line", process->line);
    json_field(json, "run", process->run->id);
    write_time(json, "time", process->time);
    fputc('}', json->stream);
}

/* A flat list, because a chain of execs can be deeper than a JSON parser will nest. */
static void write_processes(const struct json *json, const struct process_tree *tree)
{
    size_t count = bounded(json, tree->shown, PAGE_PROCESSES);
    fprintf(json->stream, ",\n\"processes\":{\"records\":%zu,\"unlisted\":%zu,\"rows\":[",
            tree->shown + tree->unlisted, tree->shown - count + tree->unlisted);
    const struct process *process = tree->first_root;
    for (size_t i = 0; i < count; i++, process = tree_next(process)) {
        fputs(i ? "," : "", json->stream);
        write_process(json, process);
    }
    fputs("]}", json->stream);
}

void write_report_json(const struct json *json, const struct report *report)
{
    const char *failure = report_verification_failure(report);
    fputs("{\"v\":1", json->stream);
    json_field(json, "log", report->log);
    write_number(json, "records", report->records);
    write_boolean(json, "verified", !failure);
    json_field(json, "not_verified_because", failure);
    write_runs(json, &report->runs);
    if (report->chains_only) {
        write_sections(json, report, "attention", 0, TOPIC_DAMAGE + 1);
    } else {
        write_number(json, "selected", report->selected);
        write_sections(json, report, "attention", 0, ATTENTION_TOPICS);
        write_processes(json, &report->tree);
        write_sections(json, report, "activity", ATTENTION_TOPICS, TOPIC_COUNT);
    }
    fputs("}\n", json->stream);
}
