/*
 * Fields end with `|`; `|`, `%` and control bytes are written %XX. A rule is one field:
 * "SOURCE,LINE,KIND,LITERAL_LENGTH,PATTERN". Only the same build ever reads the text back.
 */
#include "load/frozen.h"

#include <errno.h>
#include <limits.h>

#include "engine/index.h"

enum { FORMAT = 1, NAME_LENGTH = sizeof FROZEN_PREFIX "0=" - 1 };

static void put_number(struct text *text, uint64_t number)
{
    text_add_number(text, number, 1);
    text_add_char(text, ',');
}

static void put_string(struct text *text, const char *string)
{
    for (; string && *string; string++) {
        bool special = *string == '|' || *string == '%' || (unsigned char)*string < ' ';
        text_add_char(text, (char)(special ? '%' : *string));
        if (special)
            text_add_hex(text, string, 1);
    }
    text_add_char(text, '|');
}

static void put_launch(struct text *text, const struct launch *launch)
{
    const struct policy *policy = &launch->policy;
    const uint64_t numbers[] = {FORMAT,
                                launch->layer,
                                launch->log_all,
                                launch->quiet,
                                launch->reads_unseen,
                                policy->ask_unlisted,
                                (uint64_t)policy->launched,
                                policy->source_count,
                                policy->rule_count};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        put_number(text, numbers[i]);
    put_string(text, launch->id);
    put_string(text, launch->library);
    put_string(text, launch->log);
    put_string(text, policy->workspace);
    put_string(text, policy->private_tmp);
    for (size_t i = 0; i < policy->source_count; i++)
        put_string(text, policy->sources[i]);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        put_number(text, rule->source);
        put_number(text, rule->line);
        put_number(text, (uint64_t)(rule->flags << 5 | rule->section << 3 | rule->action));
        put_number(text, rule->literal_length);
        put_string(text, rule->pattern);
    }
}

bool freeze(struct frozen *frozen, const struct launch *launch, struct arena *arena)
{
    size_t size = (size_t)FROZEN_PART_BYTES * FROZEN_MAX_PARTS;
    struct text whole = text_over(arena_take(arena, size), size);
    put_launch(&whole, launch);
    if (whole.overflowed) {
        print_failure("the rules take more than 960 KiB in", launch->policy.sources[0], E2BIG);
        return false;
    }
    frozen->count = 0;
    for (size_t done = 0; done < whole.length; done += FROZEN_PART_BYTES) {
        size_t length = strnlen(whole.data + done, FROZEN_PART_BYTES);
        size = NAME_LENGTH + length + 1;
        struct text part = text_over(arena_take(arena, size), size);
        text_add(&part, FROZEN_PREFIX);
        text_add_number(&part, frozen->count, 1);
        text_add_char(&part, '=');
        text_add_bytes(&part, whole.data + done, length);
        frozen->parts[frozen->count++] = part.data;
    }
    return true;
}

bool frozen_find(struct frozen *frozen, char *const *environment, struct arena *arena)
{
    *frozen = (struct frozen){0};
    for (; environment && *environment; environment++) {
        if (!starts_with(*environment, FROZEN_PREFIX))
            continue;
        const char *after = *environment + strlen(FROZEN_PREFIX);
        size_t number = (size_t)(after[0] - '0');
        if (number >= FROZEN_MAX_PARTS || after[1] != '=')
            continue;
        frozen->parts[number] = arena_copy(arena, *environment);
        if (number >= frozen->count)
            frozen->count = number + 1;
    }
    return frozen->count > 0;
}

struct thawing {
    char *cursor;
    bool damaged;
};

static int64_t get_number(struct thawing *thawing, int64_t limit)
{
    const char *after = thawing->cursor;
    int64_t number = take_number(&after);
    if (number < 0 || number >= limit || *after != ',') {
        thawing->damaged = true;
        return 0;
    }
    thawing->cursor += after - thawing->cursor + 1;
    return number;
}

static int hex_value(char digit)
{
    return (digit & 15) + (digit > '9' ? 9 : 0);
}

static char *get_string(struct thawing *thawing)
{
    char *string = thawing->cursor, *end = strchrnul(string, '|');
    thawing->damaged |= !*end;
    thawing->cursor = *end ? end + 1 : end;
    *end = '\0';
    char *out = strchr(string, '%');
    if (!out)
        return string;
    for (const char *in = out; in < end; out++) {
        bool escaped = *in == '%' && end - in >= 3;
        *out = (char)(escaped ? hex_value(in[1]) << 4 | hex_value(in[2]) : *in);
        in += escaped ? 3 : 1;
    }
    *out = '\0';
    return string;
}

static bool path_rule_is_whole(const struct rule *rule)
{
    const char *wildcards = rule_wildcards(rule);
    return (!rule->pattern[0] || rule->pattern[0] == '/') && (!*wildcards || *wildcards == '/');
}

static void get_rule(struct thawing *thawing, struct rule *rule, size_t source_count)
{
    rule->source = (uint8_t)get_number(thawing, (int64_t)source_count);
    rule->line = (uint32_t)get_number(thawing, UINT32_MAX);
    int64_t kind = get_number(thawing, 256);
    rule->flags = (uint8_t)(kind >> 5);
    rule->section = kind >> 3 & 3;
    rule->action = kind & 7;
    rule->literal_length = (uint16_t)get_number(thawing, UINT16_MAX);
    rule->pattern = get_string(thawing);
    size_t length = strlen(rule->pattern);
    thawing->damaged |= rule->action >= ACTION_COUNT || length < rule->literal_length ||
                        length > PATH_MAX + MAX_LINE_BYTES ||
                        (rule->flags & RULE_PATH && !path_rule_is_whole(rule));
}

static char *join_parts(const struct frozen *frozen, struct arena *arena)
{
    size_t size = 1;
    for (size_t i = 0; i < frozen->count; i++)
        size += frozen->parts[i] ? strlen(frozen->parts[i]) : 0;
    char *whole = arena_take(arena, size), *end = whole;
    for (size_t i = 0; i < frozen->count && frozen->parts[i]; i++)
        end = stpcpy(end, frozen->parts[i] + NAME_LENGTH);
    return whole;
}

static void get_settings(struct thawing *thawing, struct launch *launch)
{
    struct policy *policy = &launch->policy;
    thawing->damaged = get_number(thawing, FORMAT + 1) != FORMAT;
    launch->layer = (enum layer)get_number(thawing, LAYER_COUNT);
    launch->log_all = get_number(thawing, 2);
    launch->quiet = get_number(thawing, 2);
    launch->reads_unseen = get_number(thawing, 2);
    policy->ask_unlisted = get_number(thawing, 2);
    policy->launched = get_number(thawing, INT64_MAX);
    policy->source_count = (size_t)get_number(thawing, MAX_SOURCES + 1);
    policy->rule_count = (size_t)get_number(thawing, UINT16_MAX);
    launch->id = get_string(thawing);
    launch->library = get_string(thawing);
    launch->log = get_string(thawing);
    policy->workspace = get_string(thawing);
    const char *tmp = get_string(thawing);
    policy->private_tmp = tmp[0] ? tmp : NULL;
}

bool thaw(struct launch *launch, const struct frozen *frozen, struct arena *arena)
{
    struct thawing thawing = {join_parts(frozen, arena), false};
    struct policy *policy = &launch->policy;
    get_settings(&thawing, launch);
    policy->sources = arena_take(arena, policy->source_count * sizeof *policy->sources);
    policy->rules = arena_take(arena, policy->rule_count * sizeof *policy->rules);
    for (size_t i = 0; i < policy->source_count; i++)
        policy->sources[i] = get_string(&thawing);
    for (size_t i = 0; i < policy->rule_count && !thawing.damaged; i++)
        get_rule(&thawing, &policy->rules[i], policy->source_count);
    if (thawing.damaged || *thawing.cursor)
        return false;
    index_build(policy, arena);
    return true;
}
