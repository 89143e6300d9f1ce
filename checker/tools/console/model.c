#include "tools/console/model.h"

#include <bsd/string.h>

#include "base/clock.h"
#include "base/sys.h"
#include "base/text.h"

enum { MOST_ENDED_RUNS = 8, MOST_DENIALS = 1400, MOST_WITH_BREACHES = 256 };

/* The oldest item makes room. Denials and their causes stay, and the feed sends fewer than fit. */
static const size_t most_items[LIST_COUNT] = {
    [LIST_STEPS] = 1000, [LIST_HOOKED] = 200,      [LIST_ESCAPED] = 200,  [LIST_DENIALS] = SIZE_MAX,
    [LIST_HOSTS] = 520,  [LIST_CAUSES] = SIZE_MAX, [LIST_QUESTIONS] = 64, [LIST_NOTICES] = 20,
};

static void keep(json_object **place, json_object *event)
{
    json_object_put(*place);
    *place = json_object_get(event);
}

static uint64_t key_of(json_object *event, const char *const *fields)
{
    uint64_t key = HASH_SEED;
    for (; *fields; fields++) {
        const char *value = json_object_to_json_string(json_object_object_get(event, *fields));
        key = hash_bytes(key, value, strlen(value) + 1);
    }
    return key;
}
#define KEY_OF(event, ...) key_of(event, (const char *const[]){__VA_ARGS__, NULL})

static struct item *find_item(const struct list *list, uint64_t key)
{
    struct item *item;
    TAILQ_FOREACH (item, &list->items, others)
        if (item->key == key)
            break;
    return item;
}

static void remove_item(struct list *list, struct item *item)
{
    TAILQ_REMOVE(&list->items, item, others);
    list->length--;
    json_object_put(item->event);
    free(item);
}

static struct item *add_item(const struct model *model, struct run *run, enum list_kind kind,
                             uint64_t key, json_object *event)
{
    struct list *list = &run->lists[kind];
    struct item *item = malloc(sizeof *item), *oldest = TAILQ_FIRST(&list->items);
    if (!item)
        abort();
    if (list->length >= most_items[kind])
        remove_item(list, oldest == model->selected_item ? TAILQ_NEXT(oldest, others) : oldest);
    *item = (struct item){.kind = kind, .key = key, .event = json_object_get(event)};
    TAILQ_INSERT_TAIL(&list->items, item, others);
    list->length++;
    return item;
}

static struct item *put_item(const struct model *model, struct run *run, enum list_kind kind,
                             uint64_t key, json_object *event)
{
    struct item *item = find_item(&run->lists[kind], key);
    if (!item)
        return add_item(model, run, kind, key, event);
    keep(&item->event, event);
    return item;
}

/* A watcher that comes late gets steps in any order. */
static void take_step(struct model *model, struct run *run, json_object *event)
{
    struct items *steps = &run->lists[LIST_STEPS].items;
    struct item *step = put_item(model, run, LIST_STEPS, (uint64_t)number_in(event, "step"), event);
    for (struct item *before;
         (before = TAILQ_PREV(step, items, others)) && before->key > step->key;) {
        TAILQ_REMOVE(steps, step, others);
        TAILQ_INSERT_BEFORE(before, step, others);
    }
}

static void take_host(struct model *model, struct run *run, json_object *event)
{
    uint64_t key = is_set(event, "others") ? KEY_OF(event, "allowed")
                                           : KEY_OF(event, "allowed", "host", "port");
    put_item(model, run, LIST_HOSTS, key, event)->count = number_in(event, "count");
}

/* NULL if there is no room for another. */
static struct item *put_denial(struct model *model, struct run *run, uint64_t key, size_t most,
                               json_object *event)
{
    const struct list *denials = &run->lists[LIST_DENIALS];
    if (denials->length >= most && !find_item(denials, key))
        return NULL;
    struct item *denial = put_item(model, run, LIST_DENIALS, key, event);
    if (!denial->cause) {
        uint64_t cause = KEY_OF(event, "group", "cause");
        denial->cause = find_item(&run->lists[LIST_CAUSES], cause);
        if (!denial->cause)
            denial->cause = add_item(model, run, LIST_CAUSES, cause, event);
        denial->ordinal = denial->cause->ordinal++;
        run->last_new_denial = milliseconds_now();
    }
    return denial;
}

static void take_denial(struct model *model, struct run *run, json_object *event)
{
    struct item *denial = put_denial(model, run, KEY_OF(event, "id"), MOST_DENIALS, event);
    int64_t more = denial ? number_in(event, "count") - denial->count : 0;
    if (denial) {
        denial->count += more;
        denial->cause->count += more;
        run->denied += more;
    }
}

/* A breach is listed with the denials too, where later calls cannot push it out of sight. */
static void take_call(struct model *model, struct run *run, json_object *event)
{
    int64_t count = number_in(event, "count");
    bool is_breach = is_set(event, "breach");
    keep(&run->totals, json_object_object_get(event, "totals"));
    if (is_set(event, "routine") && !is_breach)
        return;
    add_item(model, run, is_set(event, "escaped") ? LIST_ESCAPED : LIST_HOOKED, 0, event)->count =
        count;
    struct item *breach =
        is_breach ? put_denial(model, run, KEY_OF(event, "program", "action", "target", "cause"),
                               MOST_WITH_BREACHES, event)
                  : NULL;
    if (breach) {
        breach->count += count;
        breach->cause->count += count;
    }
}

static void settle_question(struct run *run, json_object *event)
{
    struct item *question = find_item(&run->lists[LIST_QUESTIONS], KEY_OF(event, "id"));
    if (question)
        remove_item(&run->lists[LIST_QUESTIONS], question);
}

static void take_news(struct model *model, struct run *run, const char *name, json_object *event)
{
    if (strcmp(name, "step") == 0)
        take_step(model, run, event);
    else if (strcmp(name, "host") == 0)
        take_host(model, run, event);
    else if (strcmp(name, "denial") == 0)
        take_denial(model, run, event);
    else if (strcmp(name, "call") == 0)
        take_call(model, run, event);
    else if (strcmp(name, "totals") == 0)
        keep(&run->totals, json_object_object_get(event, "totals"));
    else if (strcmp(name, "command") == 0)
        keep(&run->command, event);
    else if (strcmp(name, "question") == 0)
        put_item(model, run, LIST_QUESTIONS, KEY_OF(event, "id"), event);
    else if (strcmp(name, "answered") == 0 || strcmp(name, "withdrawn") == 0)
        settle_question(run, event);
    else if (strcmp(name, "state") == 0)
        run->paused = strcmp(json_tree_field(event, "state"), "paused") == 0;
    else if (strcmp(name, "notice") == 0)
        add_item(model, run, LIST_NOTICES, 0, event);
    else if (strcmp(name, "dropped") == 0)
        run->dropped += number_in(event, "count");
    else if (strcmp(name, "end") == 0)
        keep(&run->end, event);
}

static void forget_run(struct model *model, struct run *run)
{
    json_object **kept[] = {&run->start, &run->command, &run->totals, &run->end};
    for (size_t i = 0; i < COUNT(kept); i++)
        keep(kept[i], NULL);
    for (struct list *list = run->lists; list < run->lists + LIST_COUNT; list++)
        for (struct item *item = TAILQ_FIRST(&list->items), *next; item; item = next) {
            next = TAILQ_NEXT(item, others);
            remove_item(list, item);
        }
    TAILQ_REMOVE(&model->runs, run, others);
    free(run);
}

static void make_room_for_run(struct model *model)
{
    struct run *run, *oldest = NULL;
    size_t ended = 0;
    TAILQ_FOREACH (run, &model->runs, others)
        if (run->end && run != model->selected_run && ended++ == 0)
            oldest = run;
    if (ended >= MOST_ENDED_RUNS)
        forget_run(model, oldest);
}

static struct run *add_run(struct model *model, json_object *start)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        abort();
    make_room_for_run(model);
    strlcpy(run->id, json_tree_field(start, "run"), sizeof run->id);
    keep(&run->start, start);
    for (size_t i = 0; i < LIST_COUNT; i++)
        TAILQ_INIT(&run->lists[i].items);
    TAILQ_INSERT_TAIL(&model->runs, run, others);
    return run;
}

static struct run *find_run(const struct model *model, const char *id)
{
    struct run *run;
    TAILQ_FOREACH (run, &model->runs, others)
        if (strcmp(run->id, id) == 0)
            break;
    return run;
}

struct run *model_take_event(struct model *model, json_object *event)
{
    const char *name = json_tree_field(event, "event");
    struct run *run = find_run(model, json_tree_field(event, "run"));
    if (run)
        take_news(model, run, name, event);
    return !run && strcmp(name, "start") == 0 ? add_run(model, event) : NULL;
}

void model_mark_undone(struct model *model, const char *id, int64_t since)
{
    const struct run *run = find_run(model, id);
    struct item *step;
    if (run && run->end)
        TAILQ_FOREACH (step, &run->lists[LIST_STEPS].items, others)
            if (number_in(step->event, "step") >= since)
                json_object_object_add(step->event, "undone", json_object_new_boolean(true));
}

bool run_is_check(const struct run *run)
{
    return strcmp(json_tree_field(run->start, "layer"), "check") == 0;
}
