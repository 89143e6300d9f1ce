#include "feed/denials.h"

#include "advice/destination.h"
#include "advice/hint.h"
#include "advice/names.h"
#include "base/clock.h"
#include "base/visible.h"
#include "feed/rows.h"
#include "policy/wording.h"
#include "util/format.h"

/* A hinter keeps the profiles that it has loaded, but also all that it has thought. */
enum { HINTS_A_HINTER = 128 };

struct denials {
    const struct startup *startup;
    struct rows *rows;

    /* The poster's. */
    struct hinter hinter;
    size_t hints;
    struct arena scratch, kept;
};

struct denials *denials_new(const struct startup *startup)
{
    struct denials *denials = arena_take(startup->arena, sizeof *denials);
    denials->startup = startup;
    denials->rows = rows_new(startup->arena);
    return denials;
}

/* By the rule's text, since `allow` moves the rules. */
static uint64_t cause_key(const struct request *request)
{
    const struct rule *rule = request->verdict.rule;
    const char *words = rule ? rule->pattern : request->verdict.reason;
    return hash_bytes(HASH_SEED + request->action, words, words ? strlen(words) : 0);
}

void denials_count(struct denials *denials, const struct record *record)
{
    const char *target = record->request->resolved, *slash = strrchr(target, '/');
    struct row_keys keys = {.target = hash_bytes(HASH_SEED, target, strlen(target)),
                            .cause = cause_key(record->request)};
    if (slash)
        keys.directory = hash_bytes(HASH_SEED, target, (size_t)(slash - target));
    rows_count(denials->rows, keys, record);
}

/* It is kept as a request that has no action, with the advice as the name that was asked for. */
void denials_count_refusal(struct denials *denials, const char *program, const char *subject,
                           const char *advice)
{
    struct request request = {.action = ACTION_COUNT,
                              .requested = advice,
                              .resolved = subject,
                              .verdict = verdict_because(VERDICT_DENY, "no policy can allow this")};
    denials_count(denials, &(struct record){.program = program, .request = &request});
}

static bool is_refusal(const struct row *row)
{
    return row->request.action == ACTION_COUNT;
}

/* Only such a row has a hint, and can come to be allowed. */
static bool is_one_request(const struct row *row)
{
    return !row->others && !is_refusal(row);
}

static void renew_hinter(struct denials *denials, const struct policy *policy)
{
    arena_free(&denials->scratch);
    denials->hints = 0;
    denials->hinter = (struct hinter){.policy = policy,
                                      .policy_was_named = denials->startup->config->load.file,
                                      .arena = &denials->scratch};
}

/* JSON carries only UTF-8, and `allow` would read a target that starts with '-' as an option. */
static bool can_be_passed(const char *const *words)
{
    uint32_t code;
    const char *target = "";
    while (*words)
        target = *words++;
    for (size_t at = 0, length; target[at]; at += length)
        if (!(length = decode_character(target + at, &code)))
            return false;
    return target[0] != '-';
}

static void add_advice(struct json *json, struct hinter *hinter, const struct row *row)
{
    const struct request *request = &row->request;
    struct text rule = text_over(arena_take(hinter->arena, REASON_SIZE), REASON_SIZE);
    struct hint hint = {.advice = is_refusal(row) ? request->requested : NULL};
    const char *warning = NULL;
    if (is_one_request(row)) {
        struct typed_request typed = typed_request_of(request, hinter->arena);
        hint = hint_for_denial(hinter, request, row->program);
        const char *path = typed_request_path(&typed);
        warning = warning_about(hinter, &typed);
        if (!warning && hint.words && !hint.profile && path && looks_secret(path))
            warning = hint.advice;
    }
    text_add_reason(&rule, hinter->policy, &request->verdict);
    json_string(json, "group",
                hint.profile
                    ? arena_format(hinter->arena, "the %s profile would allow this", hint.profile)
                    : rule.data);
    json_string(json, "rule", rule.data);
    json_string(json, "hint", hint.command);
    if (hint.words && can_be_passed(hint.words))
        json_strings(json, "allow", hint.words);
    else
        json_string(json, "allow", NULL);
    json_string(json, "advice", hint.advice);
    json_string(json, "warning", warning);
}

/* The fields that never change, so that nothing is swapped under a key about to be pressed. */
static const char *describe(struct denials *denials, const struct row *row)
{
    if (++denials->hints == HINTS_A_HINTER)
        renew_hinter(denials, denials->hinter.policy);
    struct arena arena = {0};
    struct text text = text_over(arena_take(&arena, EVENT_LINE_SIZE), EVENT_LINE_SIZE);
    struct json json = record_fields(&text);
    json_string(&json, "action", is_refusal(row) ? "use" : action_names[row->request.action]);
    json_bytes(&json, "target", row->request.resolved);
    json_string(&json, "program", row->program);
    json_boolean(&json, "others", row->others);
    add_advice(&json, &denials->hinter, row);
    const char *description = arena_copy(&denials->kept, text.data);
    arena_free(&arena);
    return description;
}

/*
 * Some denials are not the rules' doing, as of a name that the private home lacks. The launch's
 * policy allows those too, so only a rule that has been added since can end one.
 */
static bool has_come_to_allow(const struct denials *denials, const struct row *row)
{
    const struct policy *first = &denials->startup->launch.policy, *now = denials->hinter.policy;
    if (now == first || !is_one_request(row))
        return false;
    struct arena arena = {0};
    struct typed_request typed = request_to_offer(first, &row->request, row->program, &arena);
    struct verdict verdict = typed_request_decide(now, &typed);
    bool allows = verdict.kind == VERDICT_ALLOW &&
                  ((verdict.rule && verdict.rule >= now->rules + first->rule_count) ||
                   typed_request_decide(first, &typed).kind != VERDICT_ALLOW);
    arena_free(&arena);
    return allows;
}

static void post_allowed(const struct rows *rows, struct board *board)
{
    struct json json = board_draft(board, "allowed");
    json_begin_array(&json, "ids");
    for (size_t i = 0; i < rows->count; i++)
        if (rows->list[i].allowed)
            json_count(&json, NULL, i + 1);
    json_end_array(&json);
    board_post(board, TOPIC_RUN, KEY_ALLOWED);
}

static void post_row(struct row *row, size_t id, struct board *board)
{
    row->posted = row->count;
    struct json json = board_draft(board, "denial");
    json_count(&json, "id", id);
    json_count(&json, "count", row->posted);
    json_boolean(&json, "allowed", row->allowed);
    text_add(json.text, row->description);
    board_post(board, TOPIC_DENIAL, id);
}

void denials_post(struct denials *denials, const struct policy *policy, struct board *board,
                  int64_t deadline)
{
    struct rows *rows = denials->rows;
    bool policy_is_new = policy != denials->hinter.policy, some_are_allowed = false;
    if (policy_is_new)
        renew_hinter(denials, policy);
    for (size_t i = 0; i < rows->count; i++) {
        struct row *row = &rows->list[i];
        bool is_new = !row->description;
        if (is_new && (row->count == 0 || milliseconds_now() > deadline))
            break;
        if (is_new)
            row->description = describe(denials, row);
        bool is_newly_allowed =
            (is_new || policy_is_new) && !row->allowed && has_come_to_allow(denials, row);
        row->allowed |= is_newly_allowed;
        some_are_allowed |= is_newly_allowed;
        if (is_newly_allowed || row->posted != row->count)
            post_row(row, i + 1, board);
    }
    if (some_are_allowed)
        post_allowed(rows, board);
}
