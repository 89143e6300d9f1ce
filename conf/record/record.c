#include "record/record.h"

#include "base/calendar.h"
#include "base/clock.h"
#include "base/visible.h"
#include "policy/home.h"
#include "policy/wording.h"
#include "record/expected.h"
#include "record/mask.h"

/* A longer command line is cut, and the record says so. */
enum { ARGV_BYTES = 32 * 1024, ARGUMENT_BYTES = 16 * 1024 };

const char *const logged_verdict_names[] = {"allow", "deny", "breach"};

/* Borrows the end of the buffer, since a hook has no stack to spare. */
static struct text borrow_space(struct text *text, size_t size)
{
    text->size -= size;
    return text_over(text->data + text->size, size);
}

static void return_space(struct text *text, const struct text *borrowed)
{
    text->size += borrowed->size;
}

struct json record_fields(struct text *text)
{
    return (struct json){.text = text, .follows_value = true};
}

void record_add_string(struct text *text, const char *key, const char *value)
{
    struct json json = record_fields(text);
    json_bytes(&json, key, value);
}

void record_add_number(struct text *text, const char *key, uint64_t value)
{
    struct json json = record_fields(text);
    json_count(&json, key, value);
}

void record_add_bool(struct text *text, const char *key, bool value)
{
    struct json json = record_fields(text);
    json_boolean(&json, key, value);
}

void record_end(struct text *text)
{
    struct json json = record_fields(text);
    json_end_document(&json);
}

/* Escapes make an argument up to six times longer. It is cut so that the record stays whole. */
static void add_argument(struct json *json, struct text *argument, size_t limit)
{
    struct text *text = json->text, before = *text;
    bool follows_value = json->follows_value;
    size_t safe_length = (limit - before.length) / LONGEST_ESCAPE;
    json_string(json, NULL, argument->data);
    if (text->length <= limit || argument->length <= safe_length)
        return;
    text_cut(argument, safe_length);
    argument->overflowed = true;
    *text = before;
    json->follows_value = follows_value;
    json_string(json, NULL, argument->data);
}

void record_add_argv(struct text *text, char *const *argv)
{
    struct text masked = borrow_space(text, ARGUMENT_BYTES);
    size_t limit = text->length + ARGV_BYTES, count = 0;
    struct json json = record_fields(text);
    json_begin_array(&json, "argv");
    for (; argv[count] && text->length < limit && !masked.overflowed; count++) {
        text_cut(&masked, 0);
        text_add_masked(&masked, argv[count], count ? argv[count - 1] : NULL);
        add_argument(&json, &masked, limit + ARGUMENT_BYTES);
    }
    json_end_array(&json);
    if (argv[count] || masked.overflowed)
        json_boolean(&json, "argv_cut", true);
    return_space(text, &masked);
}

struct json record_begin(struct text *text, const char *run, int64_t when)
{
    char buffer[40];
    struct text time = TEXT_OVER(buffer);
    struct json json = {.text = text};
    text_add_time(&time, when ? when : nanoseconds_on(CLOCK_REALTIME));
    json_begin_document(&json);
    json_string(&json, "time", time.data);
    json_bytes(&json, "run", run);
    return json;
}

static void begin(struct text *text, const char *run, pid_t pid, int64_t when)
{
    struct json json = record_begin(text, run, when);
    json_number(&json, "pid", pid);
}

void record_begin_event(struct text *text, const char *run, pid_t pid, const char *event)
{
    begin(text, run, pid, 0);
    record_add_string(text, "event", event);
}

static void add_rule(struct text *text, const struct policy *policy, const struct verdict *verdict)
{
    struct text origin = borrow_space(text, ARGUMENT_BYTES);
    text_add_verdict_origin(&origin, policy, verdict);
    record_add_string(text, "rule", origin.data);
    return_space(text, &origin);
}

/* What a person knows a path in the private home as. */
static void add_original(struct text *text, const struct policy *policy, const char *resolved)
{
    if (!is_in_private_home(policy, resolved))
        return;
    struct text original = borrow_space(text, ARGUMENT_BYTES);
    text_add_original(&original, policy, resolved);
    record_add_string(text, "original", original.data);
    return_space(text, &original);
}

void record_format(struct text *text, const struct launch *launch, const struct record *record)
{
    const struct request *request = record->request;
    begin(text, launch->id, record->pid, record->time);
    if (record->parent)
        record_add_number(text, "ppid", (uint64_t)record->parent);
    record_add_string(text, "program", record->program);
    record_add_string(text, "call", record->call);
    record_add_string(text, "action", action_names[request->action]);
    record_add_string(text, "requested", request->requested);
    record_add_string(text, "resolved", request->resolved);
    add_original(text, &launch->policy, request->resolved);
    if (request_was_kept_on_loopback(request))
        record_add_bool(text, "kept_on_loopback", true);
    record_add_string(text, "host", request->host);
    record_add_string(text, "interpreter", request->interpreter);
    if (request->argv)
        record_add_argv(text, request->argv);
    record_add_string(text, "verdict", logged_verdict_names[record->verdict]);
    add_rule(text, &launch->policy, &request->verdict);
    record_add_string(text, "by", record->by ? record->by : "policy");
    record_add_bool(text, "hooked", !record->cause);
    record_add_string(text, "cause", record->cause);
    if (record->verdict == LOGGED_DENY && denial_is_expected(&launch->policy, request))
        record_add_bool(text, "quiet", true);
    record_add_string(text, "error", record->error ? strerrorname_np(record->error) : NULL);
}

void record_failure(struct text *text, const struct launch *launch, const struct record *record,
                    int error)
{
    const char *name = strerrorname_np(error);
    begin(text, launch->id, record->pid, record->time);
    record_add_string(text, "event", "failed");
    record_add_string(text, "program", record->program);
    record_add_string(text, "call", record->call);
    record_add_string(text, "requested", record->request->requested);
    record_add_string(text, "path", record->request->resolved);
    record_add_string(text, "cause", record->cause);
    add_rule(text, &launch->policy, &record->request->verdict);
    record_add_string(text, "error", name ? name : "EINTR"); /* the kernel's own, for a restart */
}

void record_out_of_reach(struct text *text, const char *run, pid_t pid, const char *program,
                         const char *cause)
{
    record_begin_event(text, run, pid, "out-of-reach");
    record_add_string(text, "program", program);
    record_add_string(text, "cause", cause);
}

void text_add_out_of_reach(struct text *text, const char *program, const char *cause)
{
    text_add(text, "agentguard: ");
    text_add_visible(text, program);
    text_add(text, " is out of the hooks' reach (");
    text_add(text, cause);
    text_add(text, ") and runs unguarded; `agentguard run` confines it\n");
}
