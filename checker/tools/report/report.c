#include "tools/report/report.h"

#include <sys/stat.h>

#include "tools/report/classify.h"
#include "util/liveness.h"

enum { LINES_BETWEEN_UPDATES = 32768, FAULT_SIZE = 256 };

struct pass {
    struct report *report;
    FILE *stream;
    off_t size; /* 0 for a pipe */
    size_t lines_shown;
    struct row place; /* of the record being read, and its copies */
    bool counted;     /* it, or a copy, has been selected */
};

static void show_progress(struct pass *pass, size_t line)
{
    if (!pass->report->show_progress || line < pass->lines_shown + LINES_BETWEEN_UPDATES)
        return;
    pass->lines_shown = line;
    fprintf(stderr, "\ragentguard: reading line %zu", line);
    off_t position = ftello(pass->stream);
    if (pass->size > 0 && position <= pass->size)
        fprintf(stderr, " (%d%%)", (int)(100 * position / pass->size));
}

static void add_fault(struct report *report, enum topic topic, struct row place, const char *fault)
{
    char buffer[32] = "";
    if (place.line)
        snprintf(buffer, sizeof buffer, "line %zu", place.line);
    const char *parts[PART_COUNT] = {[TARGET] = buffer, [NOTE] = fault};
    sections_add(report->sections, topic, place, parts);
}

static void on_damage(void *context, size_t line, const char *why)
{
    struct pass *pass = context;
    show_progress(pass, line);
    add_fault(pass->report, TOPIC_DAMAGE, (struct row){.line = line}, why);
}

static void summarise(struct pass *pass, const struct log_record *record)
{
    struct report *report = pass->report;
    bool selected = filter_selects(&report->filter, record);
    tree_add_record(&report->tree, record, pass->place, selected);
    if (!selected)
        return;
    report->selected += !pass->counted;
    pass->counted = true;
    bool needs_attention = classify_record(report->sections, record, pass->place);
    if (report->on_selected)
        report->on_selected(report->context, record, pass->place, needs_attention);
}

static void follow_run(struct pass *pass, const struct log_record *record)
{
    static const struct run untracked = {.id = "", .tmpdir = "", .workspace = ""};
    struct report *report = pass->report;
    char buffer[FAULT_SIZE];
    struct text fault = TEXT_OVER(buffer);
    int64_t time = parse_time(record->time);
    struct run *run = runs_add(&report->runs, record, time);
    pass->place =
        (struct row){.run = run ? run : &untracked, .line = record->line_number, .time = time};
    pass->counted = false;
    report->records++;
    report->untracked += !run;
    /* Asked first, since the run may end between the reading of its last record and a later look.
     */
    if (run && run->records == 1)
        run->live = pass->size > 0 && is_marked_live(fileno(pass->stream), run->id);
    if (run && !chain_follow(&run->chain, record, &fault))
        add_fault(report, TOPIC_CHAIN_FAULTS, pass->place, fault.data);
}

static void on_record(void *context, const struct log_record *record)
{
    struct pass *pass = context;
    show_progress(pass, record->line_number);
    if (!filter_selects_run(&pass->report->filter, record))
        return;
    if (!record->is_copy)
        follow_run(pass, record);
    if (!pass->report->chains_only)
        summarise(pass, record);
}

static void check_endings(struct report *report)
{
    bool hash_found = !report->expected_hash;
    for (size_t i = 0; i < report->runs.count; i++) {
        const struct run *run = report->runs.values[i];
        struct row place = {.run = run, .line = run->chain.last_line, .time = run->last_time};
        hash_found = hash_found || strcmp(run->chain.hash, report->expected_hash) == 0;
        if (run->chain.expected && !run->chain.ended && !run->live)
            add_fault(report, TOPIC_CHAIN_FAULTS, place,
                      "no end record follows: the log was truncated, or the run was killed or is "
                      "still going");
    }
    if (!hash_found)
        add_fault(report, TOPIC_CHAIN_FAULTS, (struct row){0},
                  "no run ends with the given hash: the log was rewritten, or is another run's");
    if (report->untracked)
        add_fault(report, TOPIC_CHAIN_FAULTS, (struct row){0},
                  "there are too many runs to check them all; choose some with --run");
}

int report_read(struct report *report, FILE *stream)
{
    struct stat status;
    bool sized = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
    struct pass pass = {.report = report, .stream = stream, .size = sized ? status.st_size : 0};
    report->reserve = 104 * MIB;
    report->runs = (struct table){
        .value_size = sizeof(struct run), .budget = 4 * MIB, .reserve = &report->reserve};
    sections_init(report->sections, &report->reserve);
    tree_init(&report->tree, &report->reserve);
    int error = log_read_stream(stream, &(struct log_visitor){on_record, on_damage, &pass});
    check_endings(report);
    sections_finish(report->sections);
    tree_finish(&report->tree);
    if (pass.lines_shown)
        fprintf(stderr, "\r%60s\r", "");
    return error;
}

void report_free(struct report *report)
{
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        table_free(&report->sections[topic].rows);
    table_free(&report->tree.latest);
    table_free(&report->runs);
}

const char *report_verification_failure(const struct report *report)
{
    if (report->sections[TOPIC_CHAIN_FAULTS].records)
        return "the chain is broken";
    /* If a damaged line had belonged to a chosen run, that run's chain would show it. */
    if (report->sections[TOPIC_DAMAGE].records && !report->filter.run)
        return "the log has damaged lines";
    if (!report->records)
        return "the log has no records";
    for (size_t i = 0; i < report->runs.count; i++) {
        const struct run *run = report->runs.values[i];
        if (is_still_going(run))
            return "a run is still going; its chain is intact so far";
        if (chain_state(&run->chain) == CHAIN_NONE)
            return report->runs.count == 1
                       ? "this log has no chain; only `check` and `run` write one, not the shim"
                       : "some runs have no chain; only `check` and `run` write one, not the shim";
    }
    return NULL;
}

const char *report_meaning_of(const struct report *report, enum topic topic)
{
    const struct table *rows = &report->sections[topic].rows;
    if (topic != TOPIC_CHANGED)
        return topics[topic].meaning;
    for (size_t i = 0; i < rows->count; i++)
        if (((const struct row *)rows->values[i])->unconfirmed)
            return "these calls went ahead; only `run` logs whether each one succeeded";
    return "these calls succeeded";
}
