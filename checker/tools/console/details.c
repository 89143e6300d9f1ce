#include "tools/console/details.h"

#include "tools/console/wording.h"
#include "util/format.h"

static void add_field(struct page *page, const char *label, json_object *event, const char *key)
{
    page_add(page, label, STYLE_PLAIN, json_tree_field(event, key));
}

void describe_run(struct page *page, const struct run *run)
{
    page_add(page, "command", STYLE_PLAIN, run_command(run, &page->arena));
    add_field(page, "workspace", run->start, "workspace");
    add_field(page, "policy", run->start, "policy");
    page_add(page, "run", STYLE_PLAIN, run->id);
    add_field(page, "log", run->start, "log");
}

static void describe_news(struct page *page, const struct run *run)
{
    const struct item *notice;
    TAILQ_FOREACH_REVERSE (notice, &run->lists[LIST_NOTICES].items, items, others)
        page_add(page, "notice", STYLE_WARNING, json_tree_field(notice->event, "text"));
    if (run->dropped)
        page_add(page, "missed", STYLE_WARNING,
                 counted(run->dropped, "event, which came too fast", "events, which came too fast",
                         &page->arena));
}

static void describe_step(struct page *page, const struct run *run, json_object *step)
{
    page_add(page, arena_format(&page->arena, "step %s", json_tree_field(step, "step")),
             STYLE_PLAIN, step_title(step, json_tree_field(step, "command"), &page->arena));
    page_add(page, "changes", STYLE_PLAIN, step_changes(run, step, &page->arena));
}

static void describe_host(struct page *page, const struct item *host)
{
    page_add(page, is_set(host->event, "allowed") ? "allowed" : "refused", STYLE_STRONG,
             host_name(host->event, &page->arena));
    if (is_set(host->event, "others"))
        add_field(page, "the latest", host->event, "host");
    page_add(page, "how often", STYLE_PLAIN, counted(host->count, "time", "times", &page->arena));
}

static void describe_cause(struct page *page, const struct item *cause)
{
    struct arena *arena = &page->arena;
    page_add(page, "cause", STYLE_STRONG, cause_name(cause->event, arena));
    page_add(page, "in all", STYLE_PLAIN,
             arena_format(arena, "%s, on %s", counted(cause->count, "call", "calls", arena),
                          counted(cause->ordinal, "target", "targets", arena)));
}

static const char *outcome_of(json_object *event)
{
    if (is_set(event, "breach"))
        return "BREACH";
    if (is_set(event, "others"))
        return "the latest";
    if (is_set(event, "allowed"))
        return "now allowed";
    return strcmp(json_tree_field(event, "verdict"), "allow") == 0 ? "allowed" : "denied";
}

static void describe_request(struct page *page, json_object *event)
{
    struct arena *arena = &page->arena;
    const char *cause = json_tree_field(event, "cause");
    page_add(page, outcome_of(event), STYLE_STRONG,
             arena_format(arena, "%s %s", json_tree_field(event, "action"),
                          json_tree_field(event, "target")));
    add_field(page, "in hex", event, "target_hex");
    page_add(page, "WARNING", STYLE_BAD, json_tree_field(event, "warning"));
    if (!is_set(event, "allowed"))
        page_add(page, ALLOWS_LABEL, STYLE_PLAIN,
                 words_of(json_object_object_get(event, "allow"), arena));
    if (strcmp(json_tree_field(event, "advice"), json_tree_field(event, "warning")) != 0)
        add_field(page, "note", event, "advice");
    if (cause[0])
        page_add(
            page, "escaped", STYLE_PLAIN,
            arena_format(arena, "no hook saw this %s: %s", json_tree_field(event, "call"), cause));
    else
        add_field(page, "hooked", event, "call");
    add_field(page, "program", event, "program");
    add_field(page, "rule", event, "rule");
}

void describe_selection(struct page *page, const struct model *model)
{
    const struct item *item = model->selected_item;
    if (!item) {
        describe_news(page, model->selected_run);
        describe_run(page, model->selected_run);
    } else if (item->kind == LIST_STEPS) {
        describe_step(page, model->selected_run, item->event);
    } else if (item->kind == LIST_HOSTS) {
        describe_host(page, item);
    } else if (item->kind == LIST_CAUSES) {
        describe_cause(page, item);
    } else {
        describe_request(page, item->event);
    }
}
