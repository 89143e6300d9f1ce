#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "load/locations.h"
#include "policy/wording.h"
#include "tools/report/page.h"
#include "tools/report/terminal.h"
#include "tools/runs/runs.h"
#include "util/output.h"

struct report_flags {
    const char *hash, *html, *run, *verdict, *action, *cause, *program, *path;
    bool verify, records, all, summary;
};

static const struct report_flags *flags_of(const struct invocation *invocation)
{
    return invocation->options;
}

enum { STATUS_NOT_VERIFIED = 1 };

struct report_options {
    const char *html;
    bool json, all, records, verify;
    size_t last_line; /* that --records printed */
};

static bool take_choices(const struct invocation *invocation, struct record_filter *filter)
{
    const struct report_flags *flags = flags_of(invocation);
    char buffer[512];
    struct text mistake = TEXT_OVER(buffer);
    const char *flag = NULL;
    if (!parse_choices(&filter->verdicts, flags->verdict, logged_verdict_names, LOGGED_BREACH + 1,
                       &mistake))
        flag = "verdict";
    else if (!parse_choices(&filter->actions, flags->action, action_names, ACTION_HTTP + 1,
                            &mistake))
        flag = "action";
    else if (!parse_causes(&filter->causes, flags->cause, &mistake))
        flag = "cause";
    if (flag)
        usage_error(invocation->command, "--%s: %s", flag, mistake.data);
    return !flag;
}

static const char *find_mistake(const struct invocation *invocation,
                                const struct report_options *options, const struct report *report)
{
    if (invocation->operand_count > 1)
        return "report reads one log; for several, use `cat LOG... | agentguard report -`";
    if (report->expected_hash && !is_chain_hash(report->expected_hash))
        return "--hash takes the 64 hexadecimal digits that the checker printed";
    if (options->records && (options->html || options->verify))
        return "--records cannot be combined with --html, --verify or --hash";
    if (flags_of(invocation)->summary &&
        (options->records || options->html || options->verify || options->json))
        return "--summary cannot be combined with --records, --html, --verify, --hash or --json";
    if (options->json && options->html && strcmp(options->html, "-") == 0)
        return "--json and --html - cannot both use stdout";
    return NULL;
}

static bool take_options(const struct invocation *invocation, struct report_options *options,
                         struct report *report)
{
    struct record_filter *filter = &report->filter;
    report->expected_hash = flags_of(invocation)->hash;
    filter->run = flags_of(invocation)->run;
    filter->program = flags_of(invocation)->program;
    filter->path = flags_of(invocation)->path;
    *options = (struct report_options){
        .html = flags_of(invocation)->html,
        .json = invocation->config.json,
        .all = flags_of(invocation)->all,
        .records = flags_of(invocation)->records,
        .verify = flags_of(invocation)->verify || report->expected_hash,
    };
    report->chains_only = options->verify && !options->html;
    report->show_progress = isatty(STDERR_FILENO) && !options->records;
    const char *mistake = find_mistake(invocation, options, report);
    if (mistake)
        usage_error(invocation->command, "%s", mistake);
    return !mistake && take_choices(invocation, filter);
}

/* The newest log in the state directory with `run` in its name. */
static const char *log_of_run(struct arena *arena, const char *run)
{
    glob_t logs;
    const char *found = NULL;
    if (glob(join_path(arena, state_directory(arena), "*.jsonl"), 0, NULL, &logs) != 0)
        return NULL;
    for (size_t i = logs.gl_pathc; i-- > 0 && !found;)
        if (strstr(last_component(logs.gl_pathv[i]), run))
            found = arena_copy(arena, logs.gl_pathv[i]);
    globfree(&logs);
    return found;
}

static const char *log_of_project(struct arena *arena)
{
    for (const struct known_run *run = known_runs(arena); run->id && run->in_project; run++)
        if (run->log)
            return run->log;
    return NULL;
}

static const char *choose_log(struct invocation *invocation, const char *run)
{
    struct arena *arena = &invocation->arena;
    if (invocation->operand_count || invocation->config.log)
        return invocation->operand_count ? invocation->operands[0] : invocation->config.log;
    const char *log = run ? log_of_run(arena, run) : log_of_project(arena);
    if (!log)
        say("no log%s%s in %s%s; name one, or first run `agentguard check -- CMD`",
            run ? " of run " : "", run ? run : "", state_directory(arena),
            run ? "" : " is this project's");
    return log;
}

static void list_record(void *context, const struct log_record *record, struct row place,
                        bool needs_attention)
{
    static char line[RECORD_SIZE + 1];
    struct report_options *options = context;
    (void)place, (void)needs_attention;
    if (!options->json) {
        print_record(record);
        return;
    }
    if (record->is_copy && record->line_number == options->last_line)
        return;
    options->last_line = record->line_number;
    struct text text = TEXT_OVER(line);
    text_add_bytes(&text, record->line, record->line_length);
    print_visible(stdout, text.data);
    putchar('\n');
}

/* For when no summary is printed that would show them. */
static void warn_of_faults(const struct report *report)
{
    for (enum topic topic = TOPIC_CHAIN_FAULTS; topic <= TOPIC_DAMAGE; topic++) {
        const struct report_section *section = &report->sections[topic];
        const char *parts[PART_COUNT];
        if (!section->rows.count)
            continue;
        row_parts(section->rows.values[0], parts);
        say("%s%s%s%s", parts[TARGET], parts[TARGET][0] ? ": " : "", parts[NOTE],
            section->records > 1 ? " (and more; see `report --verify`)" : "");
    }
}

static bool flush_output(FILE *stream, const char *name)
{
    if (fflush(stream) == 0 && !ferror(stream))
        return true;
    say("cannot write %s: %s", name, strerror(errno));
    return false;
}

static bool read_log(struct report *report, FILE *log)
{
    int error = report_read(report, log);
    if (error)
        say("cannot read %s: %s", report->log, strerror(-error));
    else if (report->filter.run && !report->records)
        say("%s has no run with '%s' in its id", report->log, report->filter.run);
    return !error && (report->records || !report->filter.run);
}

static bool write_page(struct report *report, FILE *log, FILE *stream, const char *name)
{
    static struct page page;
    page_begin(&page, stream);
    report->on_selected = page_add_record;
    report->context = &page;
    bool done = read_log(report, log);
    page_finish(&page, report);
    return done && flush_output(stream, name);
}

/* The page often lands in the workspace, where a guarded program may have left a link or FIFO. */
static const char *why_not_replace(const char *path, FILE *log)
{
    struct stat existing, source;
    if (lstat(path, &existing) < 0)
        return NULL;
    if (!S_ISREG(existing.st_mode))
        return S_ISLNK(existing.st_mode) ? "it is a symlink" : "it is not a regular file";
    bool is_log = fstat(fileno(log), &source) == 0 && source.st_dev == existing.st_dev &&
                  source.st_ino == existing.st_ino;
    return is_log ? "it is the log" : NULL;
}

/* An earlier page is replaced only by a whole one. */
static bool save_page(struct report *report, FILE *log, const char *path)
{
    if (strcmp(path, "-") == 0)
        return write_page(report, log, stdout, "the page");
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const char *reason = why_not_replace(path, log);
    int fd = reason ? -1 : mkstemp(draft);
    FILE *stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!stream) {
        say("cannot write %s: %s", path, reason ? reason : strerror(errno));
        return false;
    }
    bool written = write_page(report, log, stream, path), closed = fclose(stream) == 0;
    if (written && closed && rename(draft, path) == 0) {
        say("wrote %s", path);
        return true;
    }
    if (written)
        say("cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

static void print_answer(const struct report_options *options, const struct report *report)
{
    bool stdout_taken = options->records || (options->html && strcmp(options->html, "-") == 0);
    if (stdout_taken || (options->html && !options->json && !options->verify))
        warn_of_faults(report);
    else if (options->json)
        write_report_json(&(struct json){.stream = stdout}, report);
    else if (options->verify)
        print_verification(report, options->all);
    else
        print_report(report, options->all);
}

struct saved_summary {
    const struct record_filter *filter;
    bool found;
};

static void print_summary_line(void *context, const struct log_record *record)
{
    struct saved_summary *summary = context;
    if (strcmp(record->event, SUMMARY_EVENT) != 0 || !filter_selects_run(summary->filter, record))
        return;
    summary->found = true;
    print_visible(stdout, record->value);
    putchar('\n');
}

static int print_saved_summary(const struct report *report, FILE *log)
{
    struct saved_summary summary = {.filter = &report->filter};
    int error = log_read_stream(
        log, &(struct log_visitor){.record = print_summary_line, .context = &summary});
    fclose(log);
    if (error)
        say("cannot read %s: %s", report->log, strerror(-error));
    else if (!summary.found)
        say("%s has no such summary; a run keeps only one that it had to cut short", report->log);
    return !error && summary.found && flush_output(stdout, "the summary") ? 0 : STATUS_OWN_FAILURE;
}

static int report_main(struct invocation *invocation)
{
    static struct report_options options;
    struct report report = {0};
    if (!take_options(invocation, &options, &report) ||
        !(report.log = choose_log(invocation, report.filter.run)))
        return STATUS_OWN_FAILURE;
    FILE *log = strcmp(report.log, "-") == 0 ? stdin : fopen(report.log, "re");
    if (!log) {
        say("cannot open %s: %s", report.log, strerror(errno));
        return STATUS_OWN_FAILURE;
    }
    if (flags_of(invocation)->summary)
        return print_saved_summary(&report, log);
    report.on_selected = options.records ? list_record : NULL;
    report.context = &options;
    bool done = options.html ? save_page(&report, log, options.html) : read_log(&report, log);
    fclose(log);
    if (done)
        print_answer(&options, &report);
    bool unverified = options.verify && report_verification_failure(&report);
    report_free(&report);
    if (!done || !flush_output(stdout, "the report"))
        return STATUS_OWN_FAILURE;
    return unverified ? STATUS_NOT_VERIFIED : 0;
}

const struct command command_report = {
    .name = "report",
    .operands = "[LOG]",
    .details = "LOG defaults to $AGENTGUARD_LOG, else that of the project's last run; - is stdin.\n"
               "With --verify the exit status is 1 unless every record is in an intact chain.\n\n"
               "Examples:\n"
               "  agentguard report\n"
               "  agentguard report --verdict deny,breach --records\n"
               "  agentguard report --cause static,raw\n"
               "  agentguard report --html run.html\n"
               "  agentguard report ci.jsonl --verify\n",
    .shared_flags = JSON_FLAG,
    .flags =
        {
            {"verify", NULL, "check each run's hash chain, and print only that",
             IN_OPTIONS(struct report_flags, verify)},
            {"hash", "HASH", "verify, and require the final hash that the checker printed",
             IN_OPTIONS(struct report_flags, hash)},
            {"html", "FILE", "write one self-contained page",
             IN_OPTIONS(struct report_flags, html)},
            {"records", NULL, "list the records, one a line, instead of a summary",
             IN_OPTIONS(struct report_flags, records)},
            {"summary", NULL, "print all of a closing summary that did not fit the screen",
             IN_OPTIONS(struct report_flags, summary)},
            {"all", NULL, "cut no list and no line", IN_OPTIONS(struct report_flags, all)},
            {"run", "ID", "only the runs with this text in their id",
             IN_OPTIONS(struct report_flags, run)},
            {"verdict", "LIST", "only allow, deny or breach; commas join them",
             IN_OPTIONS(struct report_flags, verdict)},
            {"action", "LIST", "only read, write, exec, connect or listen",
             IN_OPTIONS(struct report_flags, action)},
            {"cause", "LIST", "only escapes with these causes, such as static or raw; or any",
             IN_OPTIONS(struct report_flags, cause)},
            {"program", "TEXT", "only programs with this text in their path",
             IN_OPTIONS(struct report_flags, program)},
            {"path", "TEXT", "only paths, addresses and hosts with this text",
             IN_OPTIONS(struct report_flags, path)},
        },
    .options_size = sizeof(struct report_flags),
    .main = report_main,
};
