#include "advice/hint.h"

#include <errno.h>
#include <unistd.h>

#include "advice/daemon.h"
#include "advice/destination.h"
#include "advice/names.h"
#include "advice/private_home.h"
#include "base/sys.h"
#include "load/locations.h"
#include "path/pin.h"
#include "path/resolve.h"
#include "policy/made.h"
#include "policy/wording.h"
#include "redact/terms.h"
#include "syscalls/search.h"
#include "util/format.h"
#include "util/quote.h"

static const char *allow_command(const struct hinter *hinter, const char *options,
                                 const char *action, const char *target)
{
    struct arena *arena = hinter->arena;
    const char *file =
        hinter->policy_was_named ? shell_word(arena, hinter->policy->sources[0]) : NULL;
    return arena_format(arena, "agentguard allow %s%s%s%s%s %s", file ? "--policy " : "",
                        file ? file : "", file ? " " : "", options, action,
                        shell_word(arena, target));
}

static void offer(struct hint *hint, const struct hinter *hinter, bool glob, const char *action,
                  const char *target)
{
    const char *words[] = {"--glob", action, target, NULL};
    const char **kept = memcpy(arena_take(hinter->arena, sizeof words), words, sizeof words);
    hint->words = glob ? kept : kept + 1;
    hint->command = allow_command(hinter, glob ? "--glob " : "", action, target);
}

static struct hint by_profile(const struct hinter *hinter, const char *profile)
{
    if (policy_includes_profile(hinter->policy, profile))
        return (struct hint){0};
    struct hint hint = {.remedy = remedy_including(profile, hinter->arena), .profile = profile};
    offer(&hint, hinter, false, "profile", profile);
    return hint;
}

static struct hint by_lines(const struct hinter *hinter, const struct typed_request *request,
                            bool glob)
{
    struct hint hint = {.remedy = remedy_for_pattern(hinter->policy, request, glob, hinter->arena)};
    const struct rule *rule = typed_request_decide(hinter->policy, request).rule;
    /* Lifting a `command` rule takes the arguments that it matched. */
    bool by_command = rule && rule->action == ACTION_COMMAND;
    bool needs_link = !glob && home_lacks(hinter->policy, request, hinter->arena);
    if (hint.remedy.count > 0 && !by_command)
        offer(&hint, hinter, glob, action_names[request->action],
              needs_link ? name_in_home(hinter->policy, request, hinter->arena) : request->target);
    return hint;
}

static struct hint by_copy(struct hinter *hinter, const struct typed_request *request,
                           const char *name)
{
    const char *wanted = name_in_home(hinter->policy, request, hinter->arena);
    const char *profile = profile_copying(hinter, wanted ? wanted : name);
    if (profile)
        return by_profile(hinter, profile);
    struct hint hint = {
        .remedy = remedy_copying(hinter->policy, name, hinter->arena),
        .advice = "the private home then has a copy of its own; `write` would share the real one "
                  "with your unguarded tools"};
    offer(&hint, hinter, false, COPY_KEY, name);
    return hint;
}

static bool is_ssh_key(const char *path)
{
    return strstr(path, "/.ssh/") ||
           (starts_with(last_component(path), "id_") && looks_secret(path));
}

static bool is_secret(struct hinter *hinter, const char *path)
{
    return is_ssh_key(path) || secrets_profile_hides(hinter, path) ||
           is_redacted(hinter->policy, path);
}

static const char *advice_on_redacted(const struct hinter *hinter, const char *path)
{
    struct arena *arena = hinter->arena;
    SCOPED int fd = pin_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0);
    struct redaction first =
        redact_file(hinter->policy, fd, redacted_syntax(hinter->policy, path), arena);
    const char *place = first.key    ? arena_format(arena, " (%s, line %zu)", first.key, first.line)
                        : first.line ? arena_format(arena, " (line %zu)", first.line)
                                     : "";
    return arena_format(arena,
                        "this holds a credential%s, so it can only be read, and without that; "
                        "keep the credential in a variable, or if it is no secret: %s",
                        place, allow_command(hinter, "", "read", path));
}

static struct hint instead_of_secret(struct hinter *hinter, const struct typed_request *request)
{
    struct arena *arena = hinter->arena;
    const char *path = request->target;
    struct hint hint = {.advice =
                            "this holds secrets, and the command could pass on whatever it reads"};
    if (request->action == ACTION_READ && is_ssh_key(path)) {
        hint = by_profile(hinter, "ssh-agent");
        hint.advice = "ssh and git can use a key without reading it: load it with ssh-add, outside";
    } else if (is_redacted(hinter->policy, path)) {
        hint.advice = advice_on_redacted(hinter, path);
    } else if (is_blanked(hinter->policy, path)) {
        hint.advice = "this holds secrets, and a stand-in could not be given; leave it out of what "
                      "is copied, packed or committed";
    } else if (request->action == ACTION_READ && path_within(path, hinter->policy->workspace)) {
        hint.remedy = remedy_blanking(hinter->policy, path, arena);
        offer(&hint, hinter, false, "blank", path);
        hint.advice = "this holds secrets; with that line a program gets a stand-in, and no error";
    }
    return hint;
}

static bool is_open_port(const struct typed_request *request)
{
    return request->action == ACTION_LISTEN &&
           (starts_with(request->target, "0.0.0.0:") || starts_with(request->target, "[::]:"));
}

/* A port on every address is open to the whole network. */
static struct hint instead_of_open_port(const struct hinter *hinter,
                                        const struct typed_request *request)
{
    struct typed_request loopback = {
        .action = ACTION_LISTEN,
        .target = arena_format(hinter->arena, "localhost%s", strrchr(request->target, ':'))};
    if (typed_request_decide(hinter->policy, request).rule)
        return (struct hint){
            .advice = "that would let the whole network in; have the server listen on 127.0.0.1"};
    struct hint hint = by_lines(hinter, &loopback, false);
    hint.advice = hint.remedy.count ? "every address would let the whole network in; with that "
                                      "line the server gets loopback only"
                                    : "a server that asks for this gets loopback only; allowing it "
                                      "would let the whole network in";
    return hint;
}

/* Where the run may listen, the server can be its own. `self` never reaches another. */
static struct hint instead_of_daemon(const struct hinter *hinter,
                                     const struct typed_request *request)
{
    struct typed_request listening = {.action = ACTION_LISTEN, .target = request->target};
    struct typed_request own = {.action = ACTION_CONNECT, .target = "self:unix"};
    if (typed_request_decide(hinter->policy, &listening).kind != VERDICT_ALLOW ||
        typed_request_decide(hinter->policy, request).rule ||
        typed_request_decide(hinter->policy, &own).kind == VERDICT_ALLOW)
        return (struct hint){.advice = ENDS_CONFINEMENT "; start a server inside the run instead"};
    struct hint hint = by_lines(hinter, &own, false);
    hint.advice = "that line is for a server of the run's own; " ENDS_CONFINEMENT;
    return hint;
}

static void add_lasting_name(struct text *pattern, const char *name, bool temporary)
{
    size_t start = pattern->length;
    text_add_generalised(pattern, name, temporary);
    for (char *at = pattern->data + start; *at; at++)
        *at = (char)(*at == ANY_TEXT ? '*' : *at == ANY_CHARACTER ? '?' : *at);
}

/* A pid differs the next time, and so may the name of something that was being made. */
static struct typed_request with_lasting_names(const struct typed_request *request,
                                               struct arena *arena)
{
    const char *path = typed_request_path(request), *rest;
    if (!path || strpbrk(path, "*?\\\1\2"))
        return *request;
    size_t size = 2 * strlen(request->target) + 2;
    struct text pattern = text_over(arena_take(arena, size), size);
    text_add_bytes(&pattern, request->target, (size_t)(path - request->target));
    bool absent = access(path, F_OK) != 0;
    const char *so_far = pattern.data + pattern.length;
    if (proc_path_owner(path, &rest)) {
        text_add(&pattern, strstr(path, "/task/") ? "/proc/*/task/*" : "/proc/*");
        path = rest;
    }
    for (char *names = arena_copy(arena, path), *name; (name = strtok_r(names, "/", &names));) {
        bool temporary = is_temporary_directory(so_far);
        bool made_now = !*names && absent;
        text_add_char(&pattern, '/');
        if (made_now)
            add_lasting_name(&pattern, name, temporary);
        else
            text_add(&pattern, name);
    }
    struct typed_request lasting = *request;
    lasting.target = strpbrk(pattern.data, "*?") ? pattern.data : request->target;
    return lasting;
}

struct substitute_search {
    const struct policy *policy;
    struct arena *arena;
    const char *refused, *found;
    bool passed;
};

static int try_substitute(void *context, const char *path)
{
    struct substitute_search *search = context;
    const char *real = access(path, X_OK) == 0 ? real_path(search->arena, path) : NULL;
    search->passed |= real && strcmp(real, search->refused) == 0;
    if (!real || decide_exec(search->policy, real, NULL).kind != VERDICT_ALLOW)
        return -ENOENT;
    search->found = search->passed ? arena_copy(search->arena, path) : NULL;
    return 0;
}

/* A search along PATH goes on past a program that is refused. */
static const char *warn_of_substitute(const struct hinter *hinter,
                                      const struct typed_request *request)
{
    struct substitute_search search = {hinter->policy, hinter->arena, request->target, NULL, false};
    if (request->action == ACTION_EXEC && request->argv && request->argv[0])
        search_path(last_component(request->argv[0]), variable("PATH"), try_substitute, &search);
    return search.found ? arena_format(hinter->arena,
                                       "it comes first on PATH, so %s may have run in its place",
                                       search.found)
                        : NULL;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return sys_stat(AT_FDCWD, path, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

/* Whatever is granted on a directory holds for all beneath it. */
static struct hint for_directory(struct hinter *hinter, const struct typed_request *request)
{
    struct arena *arena = hinter->arena;
    struct surroundings surroundings = {.home = real_home(arena),
                                        .workspace = hinter->policy->workspace};
    bool shared = is_shared_directory(&surroundings, request->target);
    if (request->action != ACTION_READ)
        return shared ? (struct hint){.advice = "a grant here would open everything beneath it; "
                                                "have the program work elsewhere"}
                      : by_lines(hinter, request, false);
    /* `list` puts nothing in the private home, and a program mostly writes in its own directory. */
    if (request->by_program && home_lacks(hinter->policy, request, arena))
        return shared ? (struct hint){.advice = "the private home has only what the policy names "
                                                "in here; allow each file that is needed"}
                      : by_copy(hinter, request, name_in_home(hinter->policy, request, arena));
    const char *value = portable_value(hinter->policy, request->target, false, arena);
    struct hint hint = by_lines(
        hinter, &(struct typed_request){.action = ACTION_LIST, .target = request->target}, false);
    hint.advice = shared ? NULL : arena_format(arena, "for the files in it too: read = %s", value);
    return hint;
}

/* A push or a fetch touches new names each time. NULL unless the path lies in a bare repository. */
static const char *bare_repository_of(const char *path, struct arena *arena)
{
    for (char *above = arena_copy(arena, path); above[0] == '/' && above[1]; cut_to_parent(above))
        if (is_directory(join_path(arena, above, "objects")) &&
            is_directory(join_path(arena, above, "refs")) &&
            access(join_path(arena, above, "HEAD"), F_OK) == 0)
            return ends_with(above, "/.git") ? NULL : above;
    return NULL;
}

static struct hint for_file(struct hinter *hinter, const struct typed_request *request)
{
    const struct rule *rule = typed_request_decide(hinter->policy, request).rule;
    const char *path = request->target;
    if (is_secret(hinter, path))
        return instead_of_secret(hinter, request);
    const char *repository = rule ? NULL : bare_repository_of(path, hinter->arena);
    if (repository && request->action != ACTION_EXEC)
        return by_lines(hinter,
                        &(struct typed_request){.action = request->action, .target = repository},
                        false);
    const char *to_copy = path_to_copy(hinter->policy, request, hinter->arena);
    if (to_copy)
        return by_copy(hinter, request, to_copy);
    if (is_directory(path) && !rule)
        return for_directory(hinter, request);
    struct typed_request lasting =
        rule && rule_is_shadow(rule) ? *request : with_lasting_names(request, hinter->arena);
    return by_lines(hinter, &lasting, lasting.target != path);
}

static struct hint choose_hint(struct hinter *hinter, const struct typed_request *request)
{
    const char *profile = profile_for(hinter, request);
    if (profile)
        return by_profile(hinter, profile);
    if (is_open_port(request))
        return instead_of_open_port(hinter, request);
    if (request_may_reach_daemon(request))
        return instead_of_daemon(hinter, request);
    if (action_is_on_file(request->action))
        return for_file(hinter, request);
    struct typed_request lasting = with_lasting_names(request, hinter->arena);
    return by_lines(hinter, &lasting, lasting.target != request->target);
}

bool would_end_confinement(struct hinter *hinter, const struct typed_request *request)
{
    return request_may_reach_daemon(request) && !profile_for(hinter, request);
}

const char *warning_about(struct hinter *hinter, const struct typed_request *request)
{
    const struct rule *rule = typed_request_decide(hinter->policy, request).rule;
    if (rule && rule_is_shadow(rule))
        return arena_format(hinter->arena,
                            "this would shadow the system's %s on your PATH, also outside the run",
                            last_component(request->target));
    return would_end_confinement(hinter, request) ? ENDS_CONFINEMENT : NULL;
}

/* Beneath a `create` rule, the outermost name decides whose a file is. */
static bool is_anothers_in_shared_place(const struct policy *policy,
                                        const struct typed_request *request, struct arena *arena)
{
    const char *path = typed_request_path(request);
    const struct rule *rule = create_rule_for(policy, path);
    const char *rest = rule ? rule_remainder(rule, path) : "";
    if (!*rest || request->action == ACTION_EXEC || typed_request_decide(policy, request).rule ||
        name_in_home(policy, request, arena))
        return false;
    const char *end = strchrnul(rest + 1, '/');
    return access(arena_format(arena, "%.*s", (int)(end - path), path), F_OK) == 0;
}

/* For a hint that gives the request just what it asked for. */
static const char *advice_on_lines(struct hinter *hinter, const struct typed_request *request)
{
    const struct policy *policy = hinter->policy;
    const char *path = typed_request_path(request), *warning = warning_about(hinter, request);
    if (warning)
        return warning;
    if (path && looks_secret(path))
        return "by its name this holds secrets, or gives their power";
    if (path && is_anothers_in_shared_place(policy, request, hinter->arena))
        return "it exists, and no run of this project made it, or somebody has changed it since; a "
               "new name there needs no rule";
    if (request->action == ACTION_WRITE && name_in_home(policy, request, hinter->arena) &&
        !path_within(path, policy->workspace))
        return "this is the real file, which your unguarded tools use too, and not the private "
               "home's";
    return NULL;
}

struct hint hint_for(struct hinter *hinter, const struct typed_request *request)
{
    struct verdict verdict = typed_request_decide(hinter->policy, request);
    if (verdict.kind == VERDICT_ALLOW ? !home_lacks(hinter->policy, request, hinter->arena)
                                      : verdict.rule && verdict.rule->section == SECTION_PROTECT)
        return (struct hint){0};
    struct hint hint = choose_hint(hinter, request);
    if (!hint.advice && !hint.profile)
        hint.advice = advice_on_lines(hinter, request);
    if (!hint.advice)
        hint.advice = warn_of_substitute(hinter, request);
    return hint;
}

/* What a run may not do with a new name in a shared place, it is refused for a reason of its own.
 */
struct hint hint_for_denial(struct hinter *hinter, const struct request *request,
                            const char *program)
{
    const struct verdict *verdict = &request->verdict;
    struct typed_request typed = request_to_offer(hinter->policy, request, program, hinter->arena);
    if (request->action == ACTION_WRITE && !verdict->rule &&
        strcmp(verdict->reason, reason_unlisted) != 0 &&
        create_rule_for(hinter->policy, request->resolved))
        return (struct hint){0};
    return hint_for(hinter, &typed);
}
