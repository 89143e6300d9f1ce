/* Gathers a policy's files and profiles into settings and a list of entries. */
#include <errno.h>
#include <limits.h>
#include <time.h>

#include "base/clock.h"
#include "base/sys.h"
#include "load/agent_lines.h"
#include "load/directory_cache.h"
#include "load/gateway_lines.h"
#include "load/gathering.h"
#include "load/locations.h"
#include "load/profiles.h"

/* False for a source that was read before, or may not be read. */
static bool admit(struct source *includer, const char *identity)
{
    struct gathering *gathering = includer->gathering;
    struct loader *loader = &gathering->loader;
    for (const struct source *open = includer; open->includer; open = open->includer) {
        if (strcmp(gathering->identities[open->number], identity) == 0) {
            diagnose(loader, SEVERITY_ERROR, "include cycle: %.300s includes itself", identity);
            return false;
        }
    }
    for (size_t i = 0; i < loader->policy->source_count; i++)
        if (strcmp(gathering->identities[i], identity) == 0)
            return false;
    if (includer->depth <= MAX_INCLUDE_DEPTH && loader->policy->source_count < MAX_SOURCES)
        return true;
    diagnose(loader, SEVERITY_ERROR, "includes go more than %d deep, or name more than %d files",
             MAX_INCLUDE_DEPTH, MAX_SOURCES);
    return false;
}

static void read_source(struct source *includer, const char *name, const char *identity, char *text,
                        size_t length)
{
    struct loader *loader = &includer->gathering->loader;
    struct source source = {includer->gathering, includer, includer->depth + 1,
                            (uint8_t)loader->policy->source_count++};
    const char *outer_source = loader->source;
    unsigned outer_line = loader->line;
    source.gathering->identities[source.number] = identity;
    loader->source = name;
    loader->policy->sources[source.number] = name;
    if (loader->options->saw_source)
        loader->options->saw_source(loader->options->context, text, length);
    read_lines(loader, text, length, take_policy_line, &source);
    loader->source = outer_source;
    loader->line = outer_line;
}

static void read_text(struct source *includer, const char *name, const char *text)
{
    if (admit(includer, name))
        read_source(includer, name, name, arena_copy(includer->gathering->loader.arena, text),
                    strlen(text));
}

static void read_file(struct source *includer, const char *directory, const char *name);

static void read_profile(struct source *includer, const char *name)
{
    struct loader *loader = &includer->gathering->loader;
    int position = name_position(name, profile_names, profile_count);
    if (position < 0) {
        const char *own = user_profile_path(loader->arena, name);
        if (own)
            read_file(includer, "/", own);
        else
            diagnose_unknown(loader, "profile", name, profile_names, profile_count);
        return;
    }
    char *label = arena_take(loader->arena, sizeof PROFILE_PREFIX + strlen(name));
    stpcpy(stpcpy(label, PROFILE_PREFIX), profile_names[position]);
    read_text(includer, label, profile_rules[position]);
}

/* Profiles count by their names alone, so that an upgrade keeps the trust. */
static void add_to_digest(SHA2_CTX *digest, const char *text, uint64_t length)
{
    SHA256Update(digest, (const uint8_t *)&length, sizeof length);
    SHA256Update(digest, (const uint8_t *)text, length);
}

static void read_file(struct source *includer, const char *directory, const char *name)
{
    struct loader *loader = &includer->gathering->loader;
    const char *path = join_path(loader->arena, directory, name);
    const char *real = real_path(loader->arena, path);
    if (real && real[0] == '/' && strstr(path, "/../"))
        path = real;
    if (real && !admit(includer, real))
        return;
    SHA2_CTX *digest = includer->gathering->digest;
    struct stat status;
    /* A file that nobody has read yet must not hold up the launch with a pipe or a terminal. */
    if (digest && sys_stat(AT_FDCWD, path, &status, 0) == 0 && !S_ISREG(status.st_mode)) {
        diagnose(loader, SEVERITY_ERROR, "%.300s is not a regular file", path);
        return;
    }
    char *text = arena_take(loader->arena, MAX_POLICY_BYTES + 2);
    long length = sys_read_file(path, text, MAX_POLICY_BYTES + 2);
    if (digest && length >= 0)
        add_to_digest(digest, text, (uint64_t)length);
    if (length < 0)
        diagnose(loader, SEVERITY_ERROR, "cannot read %.300s: %s",
                 includer->includer ? path : "the policy", strerrordesc_np((int)-length));
    else if (length > MAX_POLICY_BYTES)
        diagnose(loader, SEVERITY_ERROR, "%.300s is larger than %d bytes", path, MAX_POLICY_BYTES);
    else
        read_source(includer, path, real ? real : path, text, (size_t)length);
}

/* A file is named relative to the file that includes it, never to the workspace. */
void include_source(struct source *includer, const char *value)
{
    struct loader *loader = &includer->gathering->loader;
    if (++loader->include_count > MAX_INCLUDES) {
        diagnose(loader, SEVERITY_ERROR, "more than %d includes", MAX_INCLUDES);
        loader->given_up = true;
        return;
    }
    struct text name = text_over(arena_take(loader->arena, PATH_MAX), PATH_MAX);
    if (expand(loader, &name, value, QUOTE_NOTHING) != EXPANDED)
        return;
    if (!strchr(name.data, '/') && strchr(name.data, ',')) {
        diagnose(loader, SEVERITY_ERROR, "include takes one profile or file a line");
        return;
    }
    if (!strpbrk(name.data, "/.")) {
        read_profile(includer, name.data);
        return;
    }
    char *directory = arena_copy(loader->arena, loader->source);
    directory[last_component(directory) - directory] = '\0';
    read_file(includer, directory, name.data);
}

static bool find_workspace(struct loader *loader)
{
    const char *given = loader->options->workspace ? loader->options->workspace : ".";
    struct stat status;
    int error = sys_stat(AT_FDCWD, given, &status, 0);
    loader->policy->workspace = real_path(loader->arena, given);
    if (!error && (!S_ISDIR(status.st_mode) || !loader->policy->workspace))
        error = -ENOTDIR;
    loader->source = given;
    if (error)
        diagnose(loader, SEVERITY_ERROR, "cannot be the workspace: %s", strerrordesc_np(-error));
    return !error;
}

/* Mistakes in a file that has changed are not shown: it could include any file to have it quoted.
 */
static void read_shared(struct source *top)
{
    struct loader *loader = &top->gathering->loader;
    const struct load_options *options = loader->options;
    struct load_options muted = *options;
    char found[SHARED_DIGEST_SIZE];
    struct stat status;
    SHA2_CTX digest;
    SHA256Init(&digest);
    muted.diagnose = ignore_diagnostic;
    loader->options = options->trusted_digest ? &muted : options;
    loader->source = options->shared;
    top->gathering->digest = &digest;
    read_file(top, "/", options->shared);
    top->gathering->digest = NULL;
    loader->options = options;
    SHA256End(&digest, options->trusted_digest ? found : options->shared_digest);
    if (!options->trusted_digest)
        return;
    loader->policy->trusted_sources = loader->policy->source_count;
    if (!loader->errors && strcmp(found, options->trusted_digest) == 0)
        return;
    loader->errors = 0;
    loader->given_up = false;
    diagnose(loader, SEVERITY_ERROR, "%s",
             sys_stat(AT_FDCWD, options->shared, &status, 0) == -ENOENT
                 ? "changed since you trusted it: it is gone; put it back, or run `agentguard "
                   "trust --revoke`"
                 : "changed since you trusted it, or a file that it includes has; read it, then "
                   "run `agentguard trust`");
    loader->given_up = true;
}

/* Every policy has these lines: without them a `blank` rule would let git commit a stand-in. */
static void read_known_programs(struct source *top)
{
    struct loader *loader = &top->gathering->loader;
    const char *text = profile_rules[name_position("programs", profile_names, profile_count)];
    read_lines(loader, arena_copy(loader->arena, text), strlen(text), take_policy_line, top);
    loader->line = 0;
}

static void read_allowed(struct source *top, const char *name, const char *lines)
{
    struct loader *loader = &top->gathering->loader;
    if (!lines)
        return;
    char *text = arena_take(loader->arena, sizeof "[allow]\n" + strlen(lines));
    stpcpy(stpcpy(text, "[allow]\n"), lines);
    loader->source = name;
    read_text(top, name, text);
}

/* What the person asks for now is not another project's grant. */
static void read_command_line(struct source *top)
{
    struct loader *loader = &top->gathering->loader;
    const struct load_options *options = loader->options;
    struct load_options own = *options;
    own.withholds_grants = false;
    loader->options = &own;
    loader->source = "--profile";
    for (size_t i = 0; i < options->profile_count; i++)
        read_profile(top, options->profiles[i]);
    read_allowed(top, "--allow", options->allowed);
    read_allowed(top, "settings", options->endpoints);
    loader->source = options->run_file;
    if (options->run_text)
        read_text(top, options->run_file, options->run_text);
    loader->options = options;
}

static void read_sources(struct gathering *gathering)
{
    struct loader *loader = &gathering->loader;
    const struct load_options *options = loader->options;
    struct source top = {.gathering = gathering};
    const char *file =
        options->file || options->shared ? options->file : standing_policy_path(loader->arena);
    const char *here = real_path(loader->arena, ".");
    read_known_programs(&top);
    if (options->shared)
        read_shared(&top);
    loader->source = file;
    if (options->text)
        read_text(&top, options->file ? options->file : "policy", options->text);
    else if (file)
        read_file(&top, here ? here : ".", file);
    else if (!options->shared)
        read_profile(&top, "default");
    loader->source = options->additions;
    if (options->additions)
        read_file(&top, "/", options->additions);
    read_command_line(&top);
}

bool policy_load(struct policy *policy, const struct load_options *options, struct arena *arena)
{
    struct gathering gathering = {.loader = {.options = options, .policy = policy, .arena = arena}};
    struct loader *loader = &gathering.loader;
    *policy = (struct policy){.sources = arena_take(arena, (MAX_SOURCES + 1) * sizeof(char *)),
                              .system_path = "",
                              .shadowing_names = "",
                              .launched = nanoseconds_on(CLOCK_REALTIME)};
    policy->gateway_lines = arena_take(arena, sizeof *policy->gateway_lines);
    STAILQ_INIT(&loader->entries);
    STAILQ_INIT(&loader->variable_lines);
    if (!find_workspace(loader))
        return false;
    read_sources(&gathering);
    policy->ask_unlisted = gathering.unlisted == UNLISTED_ASK;
    policy->explains_to_process = gathering.explain & EXPLAIN_PROCESS;
    policy->explains_to_terminal = gathering.explain == EXPLAIN_TERMINAL;
    policy->private_tmp = gathering.tmpdir == TMPDIR_PRIVATE ? options->private_tmp : NULL;
    choose_home(loader, options->real_home || gathering.home & HOME_REAL);
    if (options->searches_for_links)
        loader->directories =
            directory_cache_open(policy->workspace, names_to_redact(loader), arena);
    expand_endpoints(loader);
    compile_gateway_lines(loader);
    expand_git_lists(loader);
    compile_rules(loader);
    compile_variable_lines(loader);
    warn_of_idle_variable_lines(loader);
    return loader->errors == 0;
}
