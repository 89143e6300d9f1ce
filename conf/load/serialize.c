/*
 * Fields end with `|`; `|`, `%` and control bytes are written %XX. A rule is one field:
 * "SOURCE,LINE,KIND,LITERAL_LENGTH,PATTERN". Only the same build ever reads the text back.
 */
#include "load/serialize.h"

#include <errno.h>
#include <limits.h>

#include "policy/index.h"

enum { FORMAT = 1, NAME_LENGTH = sizeof SERIALIZED_PREFIX "0=" - 1 };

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
                                (uint64_t)launch->first_process,
                                launch->log_all,
                                launch->quiet,
                                launch->reads_unseen,
                                policy->ask_unlisted,
                                policy->explains_to_process,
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
        put_number(text, (uint64_t)(rule->flags << 6 | rule->section << 4 | rule->action));
        put_number(text, rule->literal_length);
        put_string(text, rule->pattern);
    }
}

bool serialize(struct serialized *serialized, const struct launch *launch, struct arena *arena)
{
    size_t size = (size_t)SERIALIZED_PART_BYTES * SERIALIZED_MAX_PARTS;
    struct text whole = text_over(arena_take(arena, size), size);
    put_launch(&whole, launch);
    if (whole.overflowed) {
        print_failure("the rules take more than 960 KiB in", launch->policy.sources[0], E2BIG);
        return false;
    }
    serialized->count = 0;
    for (size_t done = 0; done < whole.length; done += SERIALIZED_PART_BYTES) {
        size_t length = strnlen(whole.data + done, SERIALIZED_PART_BYTES);
        size = NAME_LENGTH + length + 1;
        struct text part = text_over(arena_take(arena, size), size);
        text_add(&part, SERIALIZED_PREFIX);
        text_add_number(&part, serialized->count, 1);
        text_add_char(&part, '=');
        text_add_bytes(&part, whole.data + done, length);
        serialized->parts[serialized->count++] = part.data;
    }
    return true;
}

bool serialized_find(struct serialized *serialized, char *const *environment, struct arena *arena)
{
    *serialized = (struct serialized){0};
    for (; environment && *environment; environment++) {
        if (!starts_with(*environment, SERIALIZED_PREFIX))
            continue;
        const char *after = *environment + strlen(SERIALIZED_PREFIX);
        size_t number = (size_t)(after[0] - '0');
        if (number >= SERIALIZED_MAX_PARTS || after[1] != '=')
            continue;
        serialized->parts[number] = arena_copy(arena, *environment);
        if (number >= serialized->count)
            serialized->count = number + 1;
    }
    return serialized->count > 0;
}

struct decoder {
    char *cursor;
    bool damaged;
};

static int64_t get_number(struct decoder *decoder, int64_t limit)
{
    const char *after = decoder->cursor;
    int64_t number = take_number(&after);
    if (number < 0 || number >= limit || *after != ',') {
        decoder->damaged = true;
        return 0;
    }
    decoder->cursor += after - decoder->cursor + 1;
    return number;
}

static int hex_value(char digit)
{
    return (digit & 15) + (digit > '9' ? 9 : 0);
}

static char *get_string(struct decoder *decoder)
{
    char *string = decoder->cursor, *end = strchrnul(string, '|');
    decoder->damaged |= !*end;
    decoder->cursor = *end ? end + 1 : end;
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

static void get_rule(struct decoder *decoder, struct rule *rule, size_t source_count)
{
    rule->source = (uint8_t)get_number(decoder, (int64_t)source_count);
    rule->line = (uint32_t)get_number(decoder, UINT32_MAX);
    int64_t kind = get_number(decoder, 256 << 6);
    rule->flags = (uint8_t)(kind >> 6);
    rule->section = kind >> 4 & 3;
    rule->action = kind & 15;
    rule->literal_length = (uint16_t)get_number(decoder, UINT16_MAX);
    rule->pattern = get_string(decoder);
    size_t length = strlen(rule->pattern);
    decoder->damaged |= rule->action >= ACTION_COUNT || length < rule->literal_length ||
                        length > PATH_MAX + MAX_LINE_BYTES ||
                        (rule->flags & RULE_PATH && !path_rule_is_whole(rule)) ||
                        (rule->action == ACTION_LIST && !(rule->flags & RULE_PATH));
}

static char *join_parts(const struct serialized *serialized, struct arena *arena)
{
    size_t size = 1;
    for (size_t i = 0; i < serialized->count; i++)
        size += serialized->parts[i] ? strlen(serialized->parts[i]) : 0;
    char *whole = arena_take(arena, size), *end = whole;
    for (size_t i = 0; i < serialized->count && serialized->parts[i]; i++)
        end = stpcpy(end, serialized->parts[i] + NAME_LENGTH);
    return whole;
}

static void get_settings(struct decoder *decoder, struct launch *launch)
{
    struct policy *policy = &launch->policy;
    decoder->damaged = get_number(decoder, FORMAT + 1) != FORMAT;
    launch->layer = (enum layer)get_number(decoder, LAYER_COUNT);
    launch->first_process = (pid_t)get_number(decoder, INT_MAX);
    launch->log_all = get_number(decoder, 2);
    launch->quiet = get_number(decoder, 2);
    launch->reads_unseen = get_number(decoder, 2);
    policy->ask_unlisted = get_number(decoder, 2);
    policy->explains_to_process = get_number(decoder, 2);
    policy->launched = get_number(decoder, INT64_MAX);
    policy->source_count = (size_t)get_number(decoder, MAX_SOURCES + 2);
    policy->rule_count = (size_t)get_number(decoder, UINT16_MAX);
    launch->id = get_string(decoder);
    launch->library = get_string(decoder);
    launch->log = get_string(decoder);
    policy->workspace = get_string(decoder);
    const char *tmp = get_string(decoder);
    policy->private_tmp = tmp[0] ? tmp : NULL;
}

bool deserialize(struct launch *launch, const struct serialized *serialized, struct arena *arena)
{
    struct decoder decoder = {join_parts(serialized, arena), false};
    struct policy *policy = &launch->policy;
    get_settings(&decoder, launch);
    policy->sources = arena_take(arena, policy->source_count * sizeof *policy->sources);
    policy->rules = arena_take(arena, policy->rule_count * sizeof *policy->rules);
    for (size_t i = 0; i < policy->source_count; i++)
        policy->sources[i] = get_string(&decoder);
    for (size_t i = 0; i < policy->rule_count && !decoder.damaged; i++)
        get_rule(&decoder, &policy->rules[i], policy->source_count);
    if (decoder.damaged || *decoder.cursor)
        return false;
    index_build(policy, arena);
    return true;
}
