#include "approval/inquiry.h"

#include <bsd/string.h>
#include <poll.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "advice/hint.h"
#include "advice/names.h"
#include "approval/memory.h"
#include "base/clock.h"
#include "base/sys.h"
#include "load/locations.h"
#include "policy/wording.h"
#include "record/record.h"
#include "util/output.h"
#include "util/process.h"

enum { MOST_PARENTS = 32 };

const char *const choice_names[] = {"no", "once", "run", "always", "dir"};

static enum choice choice_named(const char *word, size_t length)
{
    for (enum choice choice = 0; choice_is_answer(choice); choice++)
        if ((length == 1 || length == strlen(choice_names[choice])) &&
            strncasecmp(word, choice_names[choice], length) == 0)
            return choice;
    return (length == 1 || length == 3) && strncasecmp(word, "yes", length) == 0 ? CHOICE_ONCE
                                                                                 : CHOICE_PENDING;
}

enum choice choice_parse(const char *answer, char *directory)
{
    size_t length = strcspn(answer, " \t");
    enum choice choice = choice_named(answer, length);
    const char *above = answer + length + strspn(answer + length, " \t");
    if (choice != CHOICE_DIRECTORY)
        return *above ? CHOICE_PENDING : choice;
    length = strlen(above) - ends_with(above, "/");
    bool lies_above =
        length > 0 && strncmp(directory, above, length) == 0 && strchr("/", directory[length]);
    if (!directory[0] || (*above && !lies_above))
        return CHOICE_PENDING;
    if (*above)
        directory[length] = '\0';
    return choice;
}

enum choice inquiry_state(const struct inquiry *inquiry)
{
    const struct question *question = inquiry->question;
    if (subjects_directory_covers(inquiry->subjects, question->request))
        return CHOICE_COVERED;
    if (*inquiry->closing || (question->abandoned && question->abandoned(question->context)))
        return CHOICE_WITHDRAWN;
    return milliseconds_now() >= inquiry->deadline ? CHOICE_TIMEOUT : CHOICE_PENDING;
}

bool wait_briefly(int fd, short events)
{
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, MOMENT_MS) > 0;
}

/* Nearest first, up to the command. Above that are only the subreaper, the broker and this process.
 */
static void write_parents(struct json *json, pid_t pid)
{
    char program[PATH_MAX];
    json_begin_array(json, "parents");
    for (size_t count = 0; count < MOST_PARENTS; count++) {
        pid = process_parent(pid);
        if (pid <= 1 || pid == getpid() || process_parent(process_parent(pid)) == getpid())
            break;
        json_begin_object(json, NULL);
        json_number(json, "pid", pid);
        json_string(json, "program", process_program(pid, program));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_request(struct json *json, const struct question *question,
                          const struct startup *startup, struct arena *arena)
{
    const struct request *request = question->request;
    struct text text = text_over(arena_take(arena, RECORD_SIZE), RECORD_SIZE);
    char directory[PATH_MAX];
    record_begin_event(&text, startup->launch.id, question->pid, "question");
    record_add_string(&text, "workspace", startup->launch.policy.workspace);
    if (sys_readlink(AT_FDCWD, proc_path(question->pid, "cwd").text, directory, PATH_MAX) > 0)
        record_add_string(&text, "cwd", directory);
    record_add_string(&text, "program", question->program);
    record_add_string(&text, "call", question->call);
    record_add_string(&text, "action", action_names[request->action]);
    record_add_string(&text, "requested", request->requested);
    record_add_string(&text, "resolved", request->resolved);
    record_add_string(&text, "host", request->host);
    record_add_string(&text, "interpreter", request->interpreter);
    fputs(text.data, json->stream);
    json->follows_value = true;
    if (question->after) {
        json_string(json, "before", question->before);
        json_string(json, "after", question->after);
    }
    /* Nothing is masked, as it is in the log: a mask could hide the part that matters. */
    if (request->argv)
        json_strings(json, "argv", (const char *const *)request->argv);
}

static void write_reason(struct json *json, const struct request *request,
                         const struct policy *policy, struct arena *arena)
{
    struct text text = text_over(arena_take(arena, REASON_SIZE), REASON_SIZE);
    text_add_verdict_origin(&text, policy, &request->verdict);
    json_string(json, "rule", text.data);
    text_cut(&text, 0);
    if (request->verdict.rule)
        text_add_rule(&text, request->verdict.rule);
    json_string(json, "rule_text", request->verdict.rule ? text.data : NULL);
    struct typed_request typed = typed_request_of(request, arena);
    struct hinter hinter = {.policy = policy, .arena = arena};
    struct remedy remedy = would_end_confinement(&hinter, &typed)
                               ? (struct remedy){0}
                               : remedy_for(policy, &typed, arena);
    json_remedy(json, "remedy", &remedy);
    json_string(json, "warning", warning_about(&hinter, &typed));
}

/* The target's own, if it is or will be one. Never one that holds the home directory. */
static void offer_directory(struct inquiry *inquiry, struct arena *arena)
{
    const struct request *request = inquiry->question->request;
    const struct rule *rule = request->verdict.rule;
    char *directory = inquiry->directory;
    struct stat status;
    if (!action_is_on_file(request->action) || request->resolved[0] != '/' ||
        (rule && rule->action == ACTION_COMMAND))
        return;
    strlcpy(directory, request->resolved, PATH_MAX);
    if (!starts_with(inquiry->question->call, "mkdir") &&
        (stat(directory, &status) < 0 || !S_ISDIR(status.st_mode)))
        cut_to_parent(directory);
    if (holds_home(&(struct surroundings){.home = real_home(arena)}, directory))
        directory[0] = '\0';
}

bool inquiry_describe(struct inquiry *inquiry, const struct startup *startup, struct arena *arena)
{
    FILE *stream = open_memstream(&inquiry->json, &inquiry->json_length);
    if (!stream)
        return false;
    struct json json = {.stream = stream};
    write_request(&json, inquiry->question, startup, arena);
    offer_directory(inquiry, arena);
    json_string(&json, "directory", inquiry->directory[0] ? inquiry->directory : NULL);
    write_parents(&json, inquiry->question->pid);
    write_reason(&json, inquiry->question->request, &startup->launch.policy, arena);
    int64_t left = inquiry->deadline - milliseconds_now();
    json_number(&json, "timeout", (left + 999) / 1000);
    json_end_document(&json);
    bool whole = !ferror(stream);
    return fclose(stream) == 0 && whole;
}
