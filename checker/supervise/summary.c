#include "supervise/summary.h"

#include <stdlib.h>
#include <unistd.h>

#include "advice/variables.h"
#include "base/sys.h"
#include "policy/wording.h"
#include "util/format.h"
#include "util/output.h"
#include "util/quote.h"

enum { MOST_SHOWN = 12 };

static void print_row(FILE *out, const char *label, const char *text)
{
    if (!text || !text[0])
        return;
    fputs(label, out);
    print_visible(out, text);
    fputc('\n', out);
}

static void print_hint(FILE *out, const struct hint *hint, struct arena *arena)
{
    print_row(out, "    to allow: ", remedy_text(&hint->remedy, arena));
    print_row(out, "    with: ", hint->command);
    print_row(out, "    note: ", hint->advice);
}

static void print_times(FILE *out, size_t count)
{
    if (count > 1)
        fprintf(out, ", %zu times", count);
    fputc('\n', out);
}

static void print_request(FILE *out, const struct summary *summary, const struct tally_entry *entry)
{
    const struct request *request = &entry->request;
    char buffer[REASON_SIZE];
    struct text reason = TEXT_OVER(buffer);
    struct text target = text_over(arena_take(summary->arena, REASON_SIZE), REASON_SIZE);
    text_add_reason(&reason, &summary->launch->policy, &request->verdict);
    fprintf(out, "  denied %s ", action_names[request->action]);
    text_add_target(&target, &summary->launch->policy, request->resolved);
    fputs(target.data, out);
    fputs(" by ", out);
    print_visible(out, last_component(entry->program));
    fputs(entry->by_others ? " and others" : "", out);
    print_times(out, entry->count);
    fprintf(out, "    rule: %s\n", buffer);
}

/* Denials that one profile would end are shown as one. Returns how many calls those were. */
static size_t print_profile_group(FILE *out, const struct summary *summary,
                                  const struct tally *tally, struct hint *hints, size_t first)
{
    const char *profile = hints[first].profile;
    size_t calls = 0, position = 0;
    for (const struct tally_entry *entry = tally->first; profile && entry;
         entry = entry->next, position++)
        calls += position > first && hints[position].profile == profile ? entry->count : 0;
    print_hint(out, &hints[first], summary->arena);
    if (calls > 0)
        fprintf(out, "    and %zu more that the %s profile allows\n", calls, profile);
    return calls;
}

static bool profile_came_earlier(const struct hint *hints, size_t position)
{
    for (size_t i = 0; hints[position].profile && i < position; i++)
        if (hints[i].profile == hints[position].profile)
            return true;
    return false;
}

/* Returns how many calls it accounted for. */
static size_t print_requests(FILE *out, const struct summary *summary, const struct tally *tally)
{
    struct hint *hints = arena_take(summary->arena, tally->entries * sizeof *hints);
    size_t position = 0, shown = 0, calls = 0;
    for (const struct tally_entry *entry = tally->first; entry; entry = entry->next, position++)
        hints[position] = hint_for_denial(summary->hinter, &entry->request, entry->program);
    position = 0;
    for (const struct tally_entry *entry = tally->first; entry; entry = entry->next, position++) {
        if (profile_came_earlier(hints, position) || shown++ >= MOST_SHOWN)
            continue;
        print_request(out, summary, entry);
        calls += entry->count + print_profile_group(out, summary, tally, hints, position);
    }
    return calls;
}

static size_t print_subjects(FILE *out, const struct tally *tally, bool refused)
{
    size_t shown = 0, calls = 0;
    for (const struct tally_entry *entry = tally->first; entry && shown++ < MOST_SHOWN;
         entry = entry->next) {
        calls += entry->count;
        fprintf(out, refused ? "  refused %s to " : "  CANNOT SEE into %s, used by ", entry->note);
        print_visible(out, last_component(entry->program));
        print_times(out, entry->count);
    }
    return calls;
}

static void print_entries(FILE *out, const struct summary *summary, enum tally_kind kind)
{
    const struct tally *tally = &summary->tallies[kind];
    size_t calls = tally_is_of_requests(kind) ? print_requests(out, summary, tally)
                                              : print_subjects(out, tally, kind == TALLY_REFUSAL);
    if (calls < tally->total)
        fprintf(out, "  and %zu more; see `agentguard report`\n", tally->total - calls);
}

struct breach_advice {
    FILE *out;
    struct hinter *hinter;
    const char *last_profile;
};

/* A breach gets a hint only if a profile is missing. */
static void advise_on_breach(void *context, const struct request *request)
{
    struct breach_advice *advice = context;
    FILE *out = advice->out;
    struct typed_request typed = typed_request_of(request, advice->hinter->arena);
    struct hint hint = hint_for(advice->hinter, &typed);
    if (hint.profile && hint.profile != advice->last_profile)
        print_hint(out, &hint, advice->hinter->arena);
    advice->last_profile = hint.profile ? hint.profile : advice->last_profile;
}

static void print_count(FILE *out, size_t count, const char *one, const char *many)
{
    if (count == 0)
        fprintf(out, "no %s", one);
    else
        fprintf(out, "%zu %s", count, plural(count, one, many));
}

static void print_headline(FILE *out, const struct summary *summary)
{
    const struct tally *tallies = summary->tallies;
    fprintf(out, "agentguard %s: ", layer_names[summary->launch->layer]);
    if (summary->launch->layer == LAYER_CHECK) {
        print_count(out, tallies[TALLY_BREACH].total, "breach", "breaches");
        size_t attempted = summary->observer ? breaches_attempted(summary->observer->breaches) : 0;
        if (attempted > 0)
            fprintf(out, " (%zu only attempted)", attempted);
        fputs(tallies[TALLY_BLIND_SPOT].total ? " seen, but some calls were out of sight; " : ", ",
              out);
    }
    print_count(out, tallies[TALLY_DENIAL].total, "denial", "denials");
    fputs(summary->launch->reads_unseen ? " seen\n" : "\n", out);
}

static void print_kept_inside(FILE *out, const struct summary *summary)
{
    const struct tally *tally = &summary->tallies[TALLY_KEPT_INSIDE];
    for (const struct tally_entry *entry = tally->first; entry; entry = entry->next)
        print_row(out, "  kept inside, for runs only: ",
                  arena_format(summary->arena, "%s: %s", entry->program, entry->note));
}

static void print_changes(FILE *out, const struct summary *summary)
{
    enum { MOST_CHANGES = 8 };
    const struct changes *changes = &summary->changed->changes;
    if (changes->count == 0)
        return;
    size_t repository = changes->of_rank[RANK_REPOSITORY], files = changes->count - repository;
    fprintf(out, "  changed: %s; see `agentguard diff` and `agentguard undo`\n",
            changes_in_words(changes, summary->arena));
    for (size_t i = 0; i < files && i < MOST_CHANGES; i++)
        print_row(
            out,
            arena_format(summary->arena, "    %-10s ", effect_words[changes->paths[i]->effect]),
            path_to_show(&summary->changed->changeset, changes->paths[i]->path));
    if (files > MOST_CHANGES)
        fprintf(out, "    and %zu more\n", files - MOST_CHANGES);
    if (repository > 0)
        fprintf(out, "    %zu in .git\n", repository);
}

static void print_ports_on_loopback(FILE *out, const struct summary *summary)
{
    enum { MOST_PORTS = 3 };
    const struct tally *tally = &summary->tallies[TALLY_LOOPBACK];
    const char *list = "";
    size_t shown = 0;
    for (const struct tally_entry *entry = tally->first; entry && shown < MOST_PORTS;
         entry = entry->next)
        list = arena_format(summary->arena, "%s%s%s%s (%s)", list, shown++ ? ", " : "",
                            strcmp(entry->note, "0") ? "port " : "a free port",
                            strcmp(entry->note, "0") ? entry->note : "",
                            last_component(entry->program));
    if (shown < tally->entries)
        list = arena_format(summary->arena, "%s and %zu more", list, tally->entries - shown);
    print_row(out, "  asked for every address, and got loopback only: ", list);
}

static void print_unreplaced(FILE *out, const struct summary *summary)
{
    for (const struct tally_entry *entry = summary->tallies[TALLY_UNREPLACED].first; entry;
         entry = entry->next) {
        const char *advice = strrchr(entry->note, '\n');
        if (!advice[1])
            continue;
        print_row(out, "  ",
                  arena_format(summary->arena, "%s sent %.*s", last_component(entry->program),
                               (int)(advice - entry->note), entry->note));
        print_row(out, "    note: ", advice + 1);
    }
}

static bool file_came_earlier(const struct tally *tally, const struct tally_entry *entry)
{
    const struct tally_entry *first = tally->first;
    while (strcmp(first->note, entry->note) != 0)
        first = first->next;
    return first != entry;
}

/* One line, since nearly every run of a project with a .env has it. */
static void print_stand_ins(FILE *out, const struct summary *summary)
{
    const struct tally *tally = &summary->tallies[TALLY_STAND_IN];
    const char *list = "", *workspace = summary->launch->policy.workspace;
    size_t files = 0;
    for (const struct tally_entry *entry = tally->first; entry; entry = entry->next) {
        if (file_came_earlier(tally, entry) || files++ >= MOST_SHOWN)
            continue;
        bool is_inside = workspace[1] && path_within(entry->note, workspace);
        list = arena_format(summary->arena, "%s%s%s", list, files > 1 ? ", " : "",
                            entry->note + (is_inside ? strlen(workspace) + 1 : 0));
    }
    if (files > MOST_SHOWN)
        list = arena_format(summary->arena, "%s and %zu more; see `agentguard report`", list,
                            files - MOST_SHOWN);
    print_row(out, "  hidden, so any copy or archive has a stand-in: ", list);
}

static const char *variables_line(const struct summary *summary, enum dropped_kind least)
{
    const char **names = dropped_variables_from(summary->hinter->policy, least, summary->arena);
    return describe_dropped_variables(names, summary->arena);
}

static void print_troubles(FILE *out, const struct summary *summary)
{
    if (limit_was_met(summary->limits))
        fprintf(out, "  ended by its limit on %s\n", limit_names[summary->limits->met]);
    if (summary->observer)
        observer_print_failure(out, summary->observer);
    for (const struct tally_entry *entry = summary->tallies[TALLY_UNDO_LOST].first; entry;
         entry = entry->next)
        print_row(out,
                  arena_format(summary->arena, "  NO UNDO for %zu %s: ", entry->count,
                               plural(entry->count, "path", "paths")),
                  entry->note);
}

static void print_breaches(FILE *out, const struct summary *summary)
{
    if (summary->observer)
        breaches_print(out, summary->observer->breaches, &summary->launch->policy, advise_on_breach,
                       &(struct breach_advice){.out = out, .hinter = summary->hinter});
}

static void print_blind_spots(FILE *out, const struct summary *summary)
{
    print_entries(out, summary, TALLY_BLIND_SPOT);
}

static void print_denials(FILE *out, const struct summary *summary)
{
    print_entries(out, summary, TALLY_DENIAL);
}

static void print_refusals(FILE *out, const struct summary *summary)
{
    print_entries(out, summary, TALLY_REFUSAL);
}

const char **summary_held_messages(const struct summary *summary)
{
    static const char name[] = "agentguard: ";
    char *rest = arena_copy(summary->arena, summary->held);
    const char **list = arena_take(summary->arena, (strlen(rest) + 1) * sizeof *list),
               **next = list;
    for (const char *line; (line = strsep(&rest, "\n")) && line[0];)
        *next++ = line + (starts_with(line, name) ? strlen(name) : 0);
    return list;
}

static void print_held(FILE *out, const struct summary *summary)
{
    for (const char **message = summary_held_messages(summary); *message; message++)
        print_row(out, "  meanwhile: ", *message);
}

static void print_coverage(FILE *out, const struct summary *summary)
{
    if (summary->observer)
        coverage_print(out, summary->observer->coverage, &summary->tallies[TALLY_ESCAPE]);
}

static void print_remarks(FILE *out, const struct summary *summary)
{
    size_t expected = summary->tallies[TALLY_EXPECTED].total;
    if (summary->launch->reads_unseen)
        fputs(
            "  the kernel refuses reads by static programs and the loader unseen; --log-all shows "
            "them\n",
            out);
    if (expected > 0 && summary->status != 0)
        fprintf(out, "  %zu %s that the policy expects %s only in the log\n", expected,
                plural(expected, "refusal", "refusals"), plural(expected, "is", "are"));
}

static void print_variables(FILE *out, const struct summary *summary)
{
    print_row(out, "  ", variables_line(summary, DROPPED_INHERITED));
}

static void print_head(FILE *out, const struct summary *summary)
{
    print_headline(out, summary);
    if (summary->lost)
        fprintf(out, "  %zu records could not be written\n", summary->lost);
}

/* The hash always takes one row, so this can be measured before there is one. */
static void print_foot(FILE *out, const struct summary *summary)
{
    print_row(out, "  log ", summary->launch->log);
    fprintf(out, "  final hash %s\n", summary->hash);
}

static void print_pointer(FILE *out, const struct summary *summary)
{
    const struct launch *launch = summary->launch;
    const char *log = summary->log_was_named ? shell_word(summary->arena, launch->log) : "";
    print_row(out, "  for the rest: ",
              arena_format(summary->arena, "agentguard report --summary --run %s%s%s",
                           launch_short_id(launch->id), log[0] ? " " : "", log));
}

typedef void summary_printer(FILE *out, const struct summary *summary);

static const char *text_from(summary_printer *print, const struct summary *summary)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        abort();
    print(out, summary);
    fclose(out);
    const char *kept = arena_copy(summary->arena, text);
    free(text);
    return kept;
}

static void compose(struct summary *summary)
{
    /* What needs attention comes first. */
    static summary_printer *const printers[] = {
        print_troubles,          print_breaches,  print_blind_spots, print_denials,
        print_refusals,          print_held,      print_unreplaced,  print_coverage,
        print_ports_on_loopback, print_stand_ins, print_kept_inside, print_changes,
        print_remarks,           print_variables};
    struct passage *passages = arena_take(summary->arena, COUNT(printers) * sizeof *passages);
    for (size_t i = 0; i < COUNT(printers); i++)
        passages[i] =
            (struct passage){text_from(printers[i], summary),
                             printers[i] == print_changes || printers[i] == print_coverage};
    summary->text = (struct screenful){.head = text_from(print_head, summary),
                                       .foot = text_from(print_foot, summary),
                                       .passages = passages,
                                       .count = COUNT(printers),
                                       .pointer = text_from(print_pointer, summary)};
}

static void log_lines(struct log *log, const char *text, struct arena *arena)
{
    char *rest = arena_copy(arena, text);
    for (const char *line; (line = strsep(&rest, "\n")) && line[0];) {
        struct text event = log_begin_event(log, getpid(), SUMMARY_EVENT);
        record_add_string(&event, "value", line);
        log_write(log, &event);
    }
}

void summary_prepare(struct summary *summary, struct log *log)
{
    compose(summary);
    if (screenful_fits(&summary->text))
        return;
    log_lines(log, summary->text.head, summary->arena);
    for (size_t i = 0; i < summary->text.count; i++)
        log_lines(log, summary->text.passages[i].text, summary->arena);
}

void summary_print(const struct summary *summary)
{
    struct screenful text = summary->text;
    text.head = text_from(print_head, summary);
    text.foot = text_from(print_foot, summary);
    screenful_print(&text, summary->arena);
}

/* A person who set a variable for this command is told even so. A script is not. */
void summary_print_quietly(const struct summary *summary)
{
    fputs(summary->held, stderr);
    if (isatty(STDERR_FILENO))
        print_row(stderr, "agentguard: ", variables_line(summary, DROPPED_FRESH));
}
