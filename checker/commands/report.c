#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audit/retention.h"
#include "cli/command.h"
#include "cli/output.h"
#include "load/locations.h"
#include "report/page.h"
#include "report/terminal.h"

enum { STATUS_NOT_VERIFIED = 1 };

struct request {
    const char *html;
    bool json, all, records, verify;
};

static bool take_choices(const struct invocation *invocation, const char *flag, unsigned *bits,
                         const char *const *names, size_t count)
{
    char buffer[256];
    struct text mistake = TEXT_OVER(buffer);
    if (!parse_choices(bits, flag_value(invocation, flag), names, count, &mistake))
        usage_error(invocation->command, "--%s: %s", flag, mistake.data);
    return mistake.length == 0;
}

static const char *find_mistake(const struct invocation *invocation, const struct request *request,
                                const struct report *report)
{
    if (invocation->operand_count > 1)
        return "report reads one log; for several, use `cat LOG... | agentguard report -`";
    if (report->expected_hash && !is_chain_hash(report->expected_hash))
        return "--hash takes the 64 hexadecimal digits that the checker printed";
    if (request->records && (request->html || request->verify))
        return "--records cannot be combined with --html, --verify or --hash";
    if (request->json && request->html && strcmp(request->html, "-") == 0)
        return "--json and --html - cannot both use stdout";
    return NULL;
}

static bool take_options(const struct invocation *invocation, struct request *request,
                         struct report *report)
{
    struct filter *filter = &report->filter;
    report->expected_hash = flag_value(invocation, "hash");
    filter->run = flag_value(invocation, "run");
    filter->program = flag_value(invocation, "program");
    filter->path = flag_value(invocation, "path");
    *request = (struct request){
        .html = flag_value(invocation, "html"),
        .json = invocation->json,
        .all = flag_value(invocation, "all"),
        .records = flag_value(invocation, "records"),
        .verify = flag_value(invocation, "verify") || report->expected_hash,
    };
    report->chains_only = request->verify && !request->html;
    report->show_progress = isatty(STDERR_FILENO) && !request->records;
    const char *mistake = find_mistake(invocation, request, report);
    if (mistake)
        usage_error(invocation->command, "%s", mistake);
    return !mistake &&
           take_choices(invocation, "verdict", &filter->verdicts, outcome_names,
                        OUTCOME_BREACH + 1) &&
           take_choices(invocation, "action", &filter->actions, action_names, ACTION_LISTEN + 1);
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

static const char *choose_log(struct invocation *invocation, const char *run)
{
    struct arena *arena = &invocation->arena;
    if (invocation->operand_count || invocation->log)
        return invocation->operand_count ? invocation->operands[0] : invocation->log;
    const char *log = run ? log_of_run(arena, run) : latest_log(arena);
    if (!log)
        say("no log%s%s in %s; name one, or first run `agentguard check -- CMD`",
            run ? " of run " : "", run ? run : "", state_directory(arena));
    return log;
}

static bool is_same_file(int fd, int other_fd)
{
    struct stat one, other;
    return fstat(fd, &one) == 0 && fstat(other_fd, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* The page often lands in the workspace, where a guarded program may have left a link or FIFO. */
static FILE *open_page(const char *path, FILE *log)
{
    if (strcmp(path, "-") == 0)
        return stdout;
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    bool is_log = fd >= 0 && is_same_file(fd, fileno(log));
    FILE *stream = fd >= 0 && !is_log && ftruncate(fd, 0) == 0 ? fdopen(fd, "w") : NULL;
    if (stream)
        return stream;
    const char *cause = errno == ELOOP                      ? "it is a symlink"
                        : errno == EINVAL || errno == ENXIO ? "it is not a regular file"
                                                            : strerror(errno);
    say("cannot write %s: %s", path, is_log ? "it is the log" : cause);
    if (fd >= 0)
        close(fd);
    return NULL;
}

static void list_record(void *context, const struct log_record *record, struct row place,
                        bool needs_attention)
{
    static char line[RECORD_SIZE + 1];
    const struct request *request = context;
    (void)place, (void)needs_attention;
    if (!request->json) {
        print_record(record);
        return;
    }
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

static bool read_log_into_page(struct report *report, FILE *log, const char *path)
{
    static struct page page;
    FILE *stream = open_page(path, log);
    if (!stream)
        return false;
    page_begin(&page, stream);
    report->on_selected = page_add_record;
    report->context = &page;
    bool done = read_log(report, log);
    page_finish(&page, report);
    done = done && flush_output(stream, path);
    if (stream == stdout)
        return done;
    fclose(stream);
    if (done)
        say("wrote %s", path);
    else
        unlink(path);
    return done;
}

static void print_answer(const struct request *request, const struct report *report)
{
    bool stdout_taken = request->records || (request->html && strcmp(request->html, "-") == 0);
    if (stdout_taken || (request->html && !request->json && !request->verify))
        warn_of_faults(report);
    else if (request->json)
        write_report_json(&(struct json){.stream = stdout}, report);
    else if (request->verify)
        print_verification(report, request->all);
    else
        print_report(report, request->all);
}

static int report_main(struct invocation *invocation)
{
    static struct request request;
    struct report report = {0};
    if (!take_options(invocation, &request, &report) ||
        !(report.log = choose_log(invocation, report.filter.run)))
        return STATUS_OWN_FAILURE;
    FILE *log = strcmp(report.log, "-") == 0 ? stdin : fopen(report.log, "re");
    if (!log) {
        say("cannot open %s: %s", report.log, strerror(errno));
        return STATUS_OWN_FAILURE;
    }
    report.on_selected = request.records ? list_record : NULL;
    report.context = &request;
    bool done =
        request.html ? read_log_into_page(&report, log, request.html) : read_log(&report, log);
    fclose(log);
    if (done)
        print_answer(&request, &report);
    bool unverified = request.verify && report_verification_failure(&report);
    report_free(&report);
    if (!done || !flush_output(stdout, "the report"))
        return STATUS_OWN_FAILURE;
    return unverified ? STATUS_NOT_VERIFIED : 0;
}

const struct command command_report = {
    .name = "report",
    .rank = 65,
    .operands = "[LOG]",
    .summary = "review a run: what needs attention, processes, files and destinations",
    .details = "LOG defaults to $AGENTGUARD_LOG, else the last run's; - is stdin.\n"
               "With --verify the exit status is 1 unless every record is in an intact chain.\n\n"
               "Examples:\n"
               "  agentguard report\n"
               "  agentguard report --verdict deny,breach --records\n"
               "  agentguard report --html run.html\n"
               "  agentguard report ci.jsonl --verify\n",
    .shared_flags = JSON_FLAG,
    .flags =
        {
            {"verify", NULL, "check each run's hash chain, and print only that", 0},
            {"hash", "HASH", "verify, and require the final hash that the checker printed", 0},
            {"html", "FILE", "write one self-contained page", 0},
            {"records", NULL, "list the records, one a line, instead of a summary", 0},
            {"all", NULL, "cut no list and no line", 0},
            {"run", "ID", "only the runs with this text in their id", 0},
            {"verdict", "LIST", "only allow, deny or breach; commas join them", 0},
            {"action", "LIST", "only read, write, exec, connect or listen", 0},
            {"program", "TEXT", "only programs with this text in their path", 0},
            {"path", "TEXT", "only paths, addresses and hosts with this text", 0},
        },
    .main = report_main,
};
