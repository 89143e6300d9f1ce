#include "load/launch.h"

#include <alloca.h>
#include <bsd/string.h>
#include <errno.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/sys.h"
#include "base/visible.h"
#include "load/gateway_lines.h"
#include "load/locations.h"
#include "load/private_tmp.h"
#include "load/project.h"
#include "load/sign_in.h"
#include "load/terminal.h"
#include "load/withhold.h"
#include "load/workspace.h"
#include "policy/decide_http.h"
#include "policy/http.h"
#include "policy/http_hosts.h"
#include "policy/index.h"
#include "policy/secrets.h"

const char *const layer_names[] = {"shim", "check", "run"};

const char *launch_new_id(struct arena *arena)
{
    char time_buffer[40], id_buffer[40];
    struct text time = TEXT_OVER(time_buffer), id = TEXT_OVER(id_buffer);
    uint32_t random = (uint32_t)sys_call(SYS_getpid);
    text_add_time_now(&time);
    for (const char *at = time.data; *at != 'Z'; at++)
        if (*at != '-' && *at != ':')
            text_add_char(&id, *at);
    text_add_char(&id, '-');
    sys_call(SYS_getrandom, &random, sizeof random, GRND_NONBLOCK);
    text_add_hex(&id, &random, sizeof random);
    return arena_copy(arena, id.data);
}

const char *launch_short_id(const char *id)
{
    const char *dash = strrchr(id, '-');
    return dash ? dash + 1 : id;
}

/* A log on a terminal or in /dev/null is not a file to guard. */
static bool is_special_file(const char *path)
{
    struct stat status;
    return sys_stat(AT_FDCWD, path, &status, 0) == 0 && !S_ISREG(status.st_mode);
}

static const char *beside_library(const struct launch *launch, const char *name,
                                  struct arena *arena)
{
    return launch->library[0] ? resolve_beside(arena, launch->library, name) : NULL;
}

static const char *trust_directory(const struct launch *launch, const char *state,
                                   struct arena *arena)
{
    char name[64];
    struct text text = TEXT_OVER(name);
    text_add(&text, launch->id);
    text_add(&text, ".certificates");
    return join_path(arena, state, name);
}

static const char *work_tree_file(const char *workspace, struct arena *arena)
{
    const char *real = real_path(arena, workspace);
    return real && claimed_git_directory(arena, real) ? join_path(arena, real, ".git") : "";
}

static void settle_workspace(struct launch *launch, struct load_options *options,
                             struct arena *arena)
{
    const char *real = real_path(arena, options->workspace ? options->workspace : ".");
    options->withholds_workspace = real && !options->workspace && !options->takes_any_workspace &&
                                   is_too_wide_for_workspace(real, arena);
    launch->is_too_wide = options->withholds_workspace;
    options->private_tmp =
        private_tmp_path(launch, real && !options->withholds_workspace ? real : "", arena);
}

bool launch_load(struct launch *launch, struct load_options options, const char *program,
                 struct arena *arena)
{
    if (!project_apply(&options, arena))
        return false;
    const char *user_policy = user_policy_path(arena), *state = state_directory(arena);
    options.program = program ? program : beside_library(launch, LIB_TO_BIN "/agentguard", arena);
    options.companions =
        program ? companion_directory(arena, program) : beside_library(launch, "agentguard", arena);
    const char *protected_paths[] = {
        launch->library,
        program ? program : "",
        program ? options.companions : "",
        is_special_file(launch->log) ? "" : launch->log,
        user_policy ? user_policy : "",
        user_policy ? directory_of(arena, user_policy) : "", /* where `init` puts the others */
        SYSTEM_POLICY_PATH,
        state,
        /* All that ties a linked work tree to its policy. */
        options.outermost_tree ? work_tree_file(options.workspace, arena) : "",
    };
    options.protected_paths = protected_paths;
    options.protected_count = COUNT(protected_paths);
    options.state_directory = state;
    options.searches_for_links = true;
    options.library = launch->library;
    options.real_home |= launch->starts && launch->layer != LAYER_RUN;
    options.without_gateway |= launch->starts && launch->layer != LAYER_RUN;
    settle_workspace(launch, &options, arena);
    options.trust_directory =
        launch->layer == LAYER_RUN ? trust_directory(launch, state, arena) : NULL;
    if (!policy_load(&launch->policy, &options, arena) ||
        !runs_with_grants_withheld(&launch->policy, &options, arena))
        return false;
    if (launch->starts && launch->layer != LAYER_RUN)
        launch_without_gateway(launch, arena);
    return true;
}

void print_notice(const char *before, const char *name, const char *after)
{
    enum { LONGEST_START = 640 };
    char buffer[1024];
    struct text line = TEXT_OVER(buffer);
    text_add(&line, "agentguard: ");
    text_add(&line, before);
    text_add_visible(&line, name);
    text_cut(&line, MIN(line.length, LONGEST_START));
    text_add(&line, after);
    text_add_char(&line, '\n');
    print_to_stderr(line.data, line.length);
}

static void warn_of_gateway(const struct launch *launch, const char *subject, const char *effect)
{
    if (!launch->quiet)
        print_notice("only `agentguard run` has a gateway, so ", subject, effect);
}

void launch_without_gateway(struct launch *launch, struct arena *arena)
{
    struct policy *policy = &launch->policy;
    struct secret_pattern secret;
    FOR_RULES (rule, policy, ACTION_SECRET)
        if (!secret_pattern_parse(&secret, rule->pattern) &&
            secret_has_value(policy, secret.name) &&
            secret_rule(policy, secret.name, NULL, 0) == rule)
            warn_of_gateway(launch, secret.name, " is withheld");
    for (const struct sign_in *each = policy->gateway_lines->sign_ins; each; each = each->next)
        if (sign_in_is_first_exposed(policy, each))
            warn_of_gateway(launch, each->file, " is not hidden: the command can read its tokens");
    if (policy->proxy)
        warn_of_gateway(launch, "the proxy", " is not used");
    policy_close_http_hosts(policy, arena);
}

void launch_tell_of_workspace(const struct launch *launch)
{
    if (!launch->quiet && launch->policy.withholds_workspace)
        print_notice("", launch->policy.workspace,
                     " is too wide to be a workspace, so it stays closed; start in a project's "
                     "directory, or name one with --workspace or AGENTGUARD_WORKSPACE");
}

void print_failure(const char *what, const char *path, int error)
{
    char *before = alloca(strlen(what) + 2), after[128] = ": ";
    stpcpy(stpcpy(before, what), " ");
    strlcat(after, strerrordesc_np(error), sizeof after);
    print_notice(before, path, after);
}

bool launch_keeps_limits(const struct launch *launch)
{
    for (enum limit limit = 0; limit < LIMIT_UNDO && launch->layer == LAYER_SHIM; limit++) {
        if (launch->policy.limits[limit].text) {
            print_failure("only `agentguard run` and `check` can keep the policy's limit on",
                          limit_names[limit], ENOTSUP);
            return false;
        }
    }
    return true;
}

bool launch_create_files(const struct launch *launch)
{
    /* Opening a FIFO would wait for a reader, and closing it would send that reader away. */
    if (launch->log[0] && !is_special_file(launch->log)) {
        int fd = sys_open(AT_FDCWD, launch->log, O_WRONLY | O_APPEND | O_CREAT, 0600);
        if (fd < 0) {
            print_failure("cannot open the log", launch->log, -fd);
            return false;
        }
        sys_close(fd);
    }
    const char *tmp = launch->policy.private_tmp;
    int error = tmp ? private_tmp_create(launch) : 0;
    if (error)
        print_failure("cannot create the temporary directory", tmp, -error);
    return !error;
}
