#include "record/record.h"

#include "record/clock.h"
#include "record/mask.h"

/* A longer command line is cut, and the record says so. */
enum { ARGV_BYTES = 32 * 1024, ARGUMENT_BYTES = 16 * 1024 };

const char *const outcome_names[] = {"allow", "deny", "breach"};

static void add_key(struct text *text, const char *key, const char *suffix)
{
    text_add(text, ",\"");
    text_add(text, key);
    text_add(text, suffix);
    text_add(text, "\":");
}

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

void record_add_string(struct text *text, const char *key, const char *value)
{
    if (!value)
        return;
    add_key(text, key, "");
    if (text_add_json(text, value))
        return;
    add_key(text, key, "_hex");
    text_add_char(text, '"');
    text_add_hex(text, value, strlen(value));
    text_add_char(text, '"');
}

void record_add_number(struct text *text, const char *key, uint64_t value)
{
    add_key(text, key, "");
    text_add_number(text, value, 1);
}

/* Escapes make an argument up to six times longer. It is cut so that the record stays whole. */
static void add_argument(struct text *text, struct text *argument, size_t limit)
{
    struct text before = *text;
    size_t safe_length = (limit - before.length) / LONGEST_ESCAPE;
    text_add_json(text, argument->data);
    if (text->length <= limit || argument->length <= safe_length)
        return;
    text_cut(argument, safe_length);
    argument->overflowed = true;
    *text = before;
    text_add_json(text, argument->data);
}

void record_add_argv(struct text *text, char *const *argv)
{
    struct text masked = borrow_space(text, ARGUMENT_BYTES);
    size_t limit = text->length + ARGV_BYTES, count = 0;
    text_add(text, ",\"argv\":[");
    for (; argv[count] && text->length < limit && !masked.overflowed; count++) {
        text_cut(&masked, 0);
        text_add_masked(&masked, argv[count], count ? argv[count - 1] : NULL);
        text_add(text, count ? "," : "");
        add_argument(text, &masked, limit + ARGUMENT_BYTES);
    }
    text_add(text, argv[count] || masked.overflowed ? "],\"argv_cut\":true" : "]");
    return_space(text, &masked);
}

static void begin(struct text *text, const char *run, pid_t pid)
{
    text_add(text, "{\"v\":1,\"time\":\"");
    text_add_time_now(text);
    text_add_char(text, '"');
    record_add_string(text, "run", run);
    record_add_number(text, "pid", (uint64_t)pid);
}

void record_begin_event(struct text *text, const char *run, pid_t pid, const char *event)
{
    begin(text, run, pid);
    record_add_string(text, "event", event);
}

static void add_rule(struct text *text, const struct policy *policy, const struct verdict *verdict)
{
    struct text origin = borrow_space(text, ARGUMENT_BYTES);
    text_add_verdict_origin(&origin, policy, verdict);
    record_add_string(text, "rule", origin.data);
    return_space(text, &origin);
}

void record_format(struct text *text, const struct launch *launch, const struct record *record)
{
    const struct finding *finding = record->finding;
    begin(text, launch->id, record->pid);
    if (record->parent)
        record_add_number(text, "ppid", (uint64_t)record->parent);
    record_add_string(text, "program", record->program);
    record_add_string(text, "call", record->call);
    record_add_string(text, "action", action_names[finding->action]);
    record_add_string(text, "requested", finding->requested);
    record_add_string(text, "resolved", finding->resolved);
    record_add_string(text, "host", finding->host);
    record_add_string(text, "interpreter", finding->interpreter);
    if (finding->argv)
        record_add_argv(text, finding->argv);
    record_add_string(text, "verdict", outcome_names[record->outcome]);
    add_rule(text, &launch->policy, &finding->verdict);
    record_add_string(text, "by", record->by ? record->by : "policy");
    text_add(text, record->cause ? ",\"hooked\":false" : ",\"hooked\":true");
    record_add_string(text, "cause", record->cause);
}

bool record_is_wanted(const struct launch *launch, const struct finding *finding)
{
    return launch->log_all || finding->action != ACTION_READ ||
           finding->verdict.answer != ANSWER_ALLOW;
}

void text_add_grounds(struct text *text, const struct policy *policy, const struct verdict *verdict)
{
    const struct rule *rule = verdict->rule;
    if (!rule) {
        text_add_visible(text, verdict->reason);
    } else if (rule->section == SECTION_PROTECT) {
        text_add(text, "protected: agentguard's own ");
        text_add_visible(text, rule->pattern);
    } else {
        text_add_visible(text, policy->sources[rule->source]);
        text_add_char(text, ':');
        text_add_number(text, rule->line, 1);
        text_add(text, ": ");
        text_add_rule(text, rule);
    }
}

void text_add_denial(struct text *text, const struct policy *policy, const struct finding *finding)
{
    text_add(text, "agentguard: denied ");
    text_add(text, action_names[finding->action]);
    text_add_char(text, ' ');
    text_add_visible(text, finding->resolved);
    if (finding->host && strcmp(finding->host, finding->resolved) != 0) {
        text_add(text, ", known as ");
        text_add_visible(text, finding->host);
    }
    text_add(text, " (");
    text_add_grounds(text, policy, &finding->verdict);
    text_add(text, finding->verdict.answer == ANSWER_ASK ? "; not approved)\n" : ")\n");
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
