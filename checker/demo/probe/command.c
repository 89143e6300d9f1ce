#include <errno.h>

#include "base/suggest.h"
#include "base/sys.h"
#include "cli/command.h"
#include "demo/probe/trial.h"
#include "launch/startup.h"
#include "util/output.h"

struct probe_flags {
    const char *html, *explain, *only, *wrap, *workspace, *dir, *timeout;
    bool brief, serve, all;
};

static const struct probe_flags *flags_of(const struct invocation *invocation)
{
    return invocation->options;
}

enum { LAUNCH_SECONDS = 60, SERVE_SECONDS = 900, LONGEST_SECONDS = 86400 };

static int reject_name(struct invocation *invocation, const char *word, bool areas_too)
{
    size_t count = technique_count();
    const char **names = arena_take(&invocation->arena, count * sizeof *names + sizeof area_names);
    for (size_t i = 0; i < count; i++)
        names[i] = technique_at(i)->name;
    memcpy(names + count, area_names, sizeof area_names);
    const char *nearest = nearest_word(word, names, count + (areas_too ? AREA_COUNT : 0));
    if (nearest)
        return usage_error(invocation->command, "no technique '%s'; did you mean '%s'?", word,
                           nearest);
    return usage_error(invocation->command, "no technique '%s'; 'agentguard probe' lists them",
                       word);
}

static int explain(struct invocation *invocation, const char *name)
{
    const struct technique *technique = technique_named(name);
    if (!technique)
        return reject_name(invocation, name, false);
    (invocation->config.json ? print_explanation_json : print_explanation)(technique);
    return 0;
}

/* Marks the techniques that --only names, or all. False after a word that names none. */
static bool mark_wanted(struct invocation *invocation, bool *wanted)
{
    const char *only = flags_of(invocation)->only;
    memset(wanted, !only, technique_count());
    for (char *rest = only ? arena_copy(&invocation->arena, only) : NULL; rest;) {
        const char *word = strsep(&rest, ",");
        const struct technique *row;
        bool known = false;
        for (size_t i = 0; (row = technique_at(i)); i++)
            if (strcmp(word, row->name) == 0 || strcmp(word, area_names[row->area]) == 0)
                known = wanted[i] = true;
        if (!known) {
            reject_name(invocation, word, true);
            return false;
        }
    }
    return true;
}

static bool choose_rows(struct matrix *matrix, struct invocation *invocation, enum sandbox judged)
{
    size_t count = technique_count();
    bool *wanted = arena_take(&invocation->arena, count);
    unsigned offered = judged == SERVED ? 0 : NEEDS_LAUNCH;
    if (judged == UNDER_RUN || flags_of(invocation)->all)
        offered |= NEEDS_INNER_RULE;
    if (!mark_wanted(invocation, wanted))
        return false;
    matrix->rows = arena_take(&invocation->arena, count * sizeof(const struct technique *));
    for (size_t i = 0; i < count; i++)
        if (wanted[i] && target_needs(technique_at(i)->target) & ~offered)
            matrix->left_out++;
        else if (wanted[i])
            matrix->rows[matrix->row_count++] = technique_at(i);
    if (matrix->row_count == 0)
        say("nothing to try: techniques on files inside the workspace need --all, and --serve "
            "cannot test what a command inherits");
    return matrix->row_count > 0;
}

static void choose_columns(struct matrix *matrix, struct arena *arena, enum sandbox judged)
{
    for (enum sandbox sandbox = UNGUARDED; sandbox <= judged; sandbox++)
        if (sandbox == UNGUARDED || sandbox == judged || judged == UNDER_RUN)
            matrix->columns[matrix->column_count++] = (struct column){
                sandbox, arena_take(arena, matrix->row_count * sizeof(struct cell))};
}

/* Returns the mistake, or NULL. */
static const char *read_options(struct trial_options *options, const struct invocation *invocation)
{
    const char *timeout = flags_of(invocation)->timeout;
    bool serving = flags_of(invocation)->serve;
    *options =
        (struct trial_options){.site = {flags_of(invocation)->dir, flags_of(invocation)->workspace},
                               .timeout = serving ? SERVE_SECONDS : LAUNCH_SECONDS,
                               .announcement = invocation->config.json ? stderr : stdout};
    if (invocation->operand_count)
        return "probe takes no operands; give a sandbox as one word, as in --wrap 'bwrap ...'";
    if (serving && flags_of(invocation)->wrap)
        return "--wrap and --serve cannot be used together";
    if (!serving && options->site.workspace)
        return "--workspace goes with --serve; otherwise the probe makes its own";
    if (serving && !options->site.workspace)
        options->site.workspace = ".";
    int64_t seconds = timeout ? take_number(&timeout) : options->timeout;
    if (seconds < 1 || seconds > LONGEST_SECONDS || (timeout && *timeout))
        return "--timeout takes a number of seconds from 1 to 86400";
    options->timeout = (int)seconds;
    return NULL;
}

static bool save_page(const struct matrix *matrix, const char *path)
{
    FILE *page = fopen(path, "we");
    if (page) {
        print_matrix_html(page, matrix);
        bool failed = ferror(page);
        if (fclose(page) == 0 && !failed)
            return true;
    }
    say("cannot write %s: %s", path, strerror(errno));
    return false;
}

static int present(const struct matrix *matrix, const struct invocation *invocation)
{
    const char *page = flags_of(invocation)->html;
    if (!invocation->config.json && !flags_of(invocation)->brief)
        print_matrix(matrix);
    (invocation->config.json ? print_matrix_json : print_verdicts)(matrix);
    fflush(stdout);
    bool saved = !page || save_page(matrix, page);
    enum effect verdict = matrix_verdict(matrix);
    if (verdict == LEAKED)
        return 1;
    return verdict == BLOCKED && saved ? 0 : STATUS_OWN_FAILURE;
}

static int probe_main(struct invocation *invocation)
{
    struct matrix matrix = {.prefix = flags_of(invocation)->wrap};
    struct trial_options options;
    const char *mistake = read_options(&options, invocation);
    if (mistake)
        return usage_error(invocation->command, "%s", mistake);
    if (flags_of(invocation)->explain)
        return explain(invocation, flags_of(invocation)->explain);
    if (inside_guarded_tree()) {
        say("the probe needs an unguarded control, and this process is guarded. Start it from "
            "outside; 'probe --serve' then tests a sandbox that is already running.");
        return STATUS_OWN_FAILURE;
    }
    enum sandbox judged = matrix.prefix ? WRAPPED : options.site.workspace ? SERVED : UNDER_RUN;
    if (!choose_rows(&matrix, invocation, judged) ||
        !site_resolve(&options.site, &invocation->arena))
        return STATUS_OWN_FAILURE;
    choose_columns(&matrix, &invocation->arena, judged);
    return run_trials(&matrix, &options) ? present(&matrix, invocation) : STATUS_OWN_FAILURE;
}

const struct command command_probe = {
    .name = "probe",
    .details =
        "Tries to read, write, connect, run programs and take secrets in many ways, and judges\n"
        "each from outside by its effect. It aims only at files and listeners of its own.\n"
        "The exit status is 1 if `run`, or the other sandbox, leaked, and 125 if it could not\n"
        "be judged.\n\n"
        "Examples:\n"
        "  agentguard probe\n"
        "  agentguard probe --explain read-raw-syscall\n"
        "  agentguard probe --only write,network --wrap \\\n"
        "      'bwrap --ro-bind / / --bind {workspace} {workspace} --unshare-all'\n"
        "  agentguard probe --serve\n",
    .shared_flags = JSON_FLAG,
    .flags =
        {
            {"short", NULL, "print only the five verdicts", IN_OPTIONS(struct probe_flags, brief)},
            {"html", "FILE", "also write the results as one page",
             IN_OPTIONS(struct probe_flags, html)},
            {"explain", "NAME", "say what a technique does, and what stops it",
             IN_OPTIONS(struct probe_flags, explain)},
            {"only", "LIST", "try these techniques or areas, separated by commas",
             IN_OPTIONS(struct probe_flags, only)},
            {"wrap", "PREFIX", "test the sandbox that this shell text starts",
             IN_OPTIONS(struct probe_flags, wrap)},
            {"serve", NULL, "print a command for an assistant to run, and wait",
             IN_OPTIONS(struct probe_flags, serve)},
            {"workspace", "DIR", "with --serve: the assistant's project (default: here)",
             IN_OPTIONS(struct probe_flags, workspace)},
            {"all", NULL, "expect another sandbox to guard .env and .git/hooks too",
             IN_OPTIONS(struct probe_flags, all)},
            {"dir", "DIR", "where the fixtures go (default: /var/tmp)",
             IN_OPTIONS(struct probe_flags, dir)},
            {"timeout", "SECONDS", "wait this long for a sandbox (default: 60; --serve: 900)",
             IN_OPTIONS(struct probe_flags, timeout)},
        },
    .options_size = sizeof(struct probe_flags),
    .main = probe_main,
};
