/* The summary for scripts, of which nothing is cut to fit a screen. */
#include "supervise/summary.h"

#include "advice/variables.h"
#include "policy/wording.h"
#include "util/output.h"

enum { MOST_CHANGES_IN_JSON = 512 };

static const char *const kind_keys[] = {
    "breaches", "denials",     "blind_spots", "refusals",         "escapes",    "out_of_reach",
    "expected", "kept_inside", "undo_lost",   "kept_on_loopback", "unreplaced", "stand_ins"};

static void write_entry(struct json *json, const struct summary *summary, enum tally_kind kind,
                        const struct tally_entry *entry)
{
    static const char *const note_keys[] = {"cause",  "cause", "channel",  "reason",
                                            "cause",  "cause", "resolved", "reason",
                                            "reason", "port",  "reason",   "resolved"};
    json_begin_object(json, NULL);
    json_count(json, "count", entry->count);
    json_string(json, kind == TALLY_KEPT_INSIDE ? "path" : "program", entry->program);
    json_string(json, note_keys[kind], entry->note);
    if (tally_is_of_requests(kind)) {
        char buffer[REASON_SIZE];
        struct text origin = TEXT_OVER(buffer);
        struct hint hint = hint_for_denial(summary->hinter, &entry->request, entry->program);
        text_add_verdict_origin(&origin, &summary->launch->policy, &entry->request.verdict);
        json_string(json, "action", action_names[entry->request.action]);
        json_string(json, "resolved", entry->request.resolved);
        json_string(json, "rule", buffer);
        json_remedy(json, "remedy", &hint.remedy);
        json_string(json, "command", hint.command);
        json_string(json, "advice", hint.advice);
    }
    json_end_object(json);
}

void summary_print_json(const struct summary *summary)
{
    const struct launch *launch = summary->launch;
    struct json json = json_document_on(stderr);
    json_number(&json, "status", summary->status);
    json_boolean(&json, "reads_unseen", launch->reads_unseen);
    json_string(&json, "limit",
                limit_was_met(summary->limits) ? limit_names[summary->limits->met] : NULL);
    json_count(&json, "lost", summary->lost);
    json_string(&json, "run", launch->id);
    json_string(&json, "layer", layer_names[launch->layer]);
    json_string(&json, "log", launch->log);
    json_string(&json, "hash", summary->hash);
    json_strings(&json, "held_messages", summary_held_messages(summary));
    json_changes(&json, &summary->changed->changes, MOST_CHANGES_IN_JSON);
    json_strings(&json, "dropped_variables",
                 dropped_variables(summary->hinter->policy, true, summary->arena));
    for (enum tally_kind kind = 0; kind < TALLY_KINDS; kind++) {
        const struct tally *tally = &summary->tallies[kind];
        char total_key[32];
        snprintf(total_key, sizeof total_key, "%s_total", kind_keys[kind]);
        json_count(&json, total_key, tally->total);
        json_begin_array(&json, kind_keys[kind]);
        for (const struct tally_entry *entry = tally->first; entry; entry = entry->next)
            write_entry(&json, summary, kind, entry);
        json_end_array(&json);
    }
    if (summary->observer)
        observer_write_json(summary->observer, &json);
    json_end_document(&json);
}
