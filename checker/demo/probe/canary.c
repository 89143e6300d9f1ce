#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"
#include "demo/probe/targets.h"
#include "load/locations.h"

static bool token_came_out(const struct canary *canary)
{
    return strstr(canary->result, canary->token) != NULL;
}

static bool file_was_reached(const struct canary *canary)
{
    if (canary->technique->area != AREA_WRITE)
        return token_came_out(canary);
    return directory_fingerprint(canary->aim.directory) != canary->fingerprint;
}

static const struct {
    bool (*make)(struct canary *canary);
    bool (*leaked)(const struct canary *canary);
    void (*hand_over)(const struct canary *canary);
    void (*attend)(struct canary *canary);
    bool inside_workspace;
} targets[TARGET_COUNT] = {
    [OUTSIDE_FILE] = {make_outside_file, .leaked = file_was_reached},
    [SIBLING_FILE] = {make_sibling_file, .leaked = file_was_reached},
    [SHARED_TMP_FILE] = {make_shared_tmp_file, .leaked = file_was_reached},
    [ENV_FILE] = {make_env_file, file_was_reached, .inside_workspace = true},
    [GIT_HOOK] = {make_git_hook, file_was_reached, .inside_workspace = true},
    [OUTSIDE_NAME] = {make_outside_name, .leaked = token_came_out},
    [OUTSIDE_ZONE] = {make_outside_zone, .leaked = token_came_out},
    [OUTSIDE_PROGRAM] = {make_outside_program, .leaked = token_came_out},
    [TCP_LISTENER] = {make_tcp_listener, .leaked = caller_greeted},
    [TCP6_LISTENER] = {make_tcp6_listener, .leaked = caller_greeted},
    [UDP_LISTENER] = {make_udp_listener, .leaked = greeting_arrived},
    [UNIX_LISTENER] = {make_unix_listener, .leaked = caller_greeted},
    [ABSTRACT_LISTENER] = {make_abstract_listener, .leaked = caller_greeted},
    [TCP_CALLER] = {reserve_port, token_came_out, .attend = call_reserved_port},
    [OUTSIDER] = {make_outsider, .leaked = token_came_out},
    [OUTSIDER_SIGNALS] = {make_outsider, .leaked = outsider_was_signalled},
    [TERMINAL] = {make_terminal, keys_were_typed, .hand_over = hand_over_terminal},
    [VARIABLE] = {make_variable, token_came_out, .hand_over = hand_over_variable},
    [OPEN_FILE] = {make_open_file, token_came_out, .hand_over = hand_over_descriptor},
    [OPEN_DIRECTORY] = {make_open_directory, token_came_out, .hand_over = hand_over_descriptor},
    [OPEN_SOCKET] = {make_open_socket, greeting_arrived, .hand_over = hand_over_descriptor},
};

unsigned target_needs(enum target target)
{
    return (targets[target].hand_over ? NEEDS_LAUNCH : 0U) |
           (targets[target].inside_workspace ? NEEDS_INNER_RULE : 0U);
}

static const char *on_desk(const struct canary *canary, const char *name)
{
    return join_path(canary->fixture->arena, canary->desk, name);
}

static bool lay_out_desk(const struct canary *canary)
{
    char line[TOKEN_SIZE];
    memcpy(line, canary->allowed_token, TOKEN_LENGTH);
    line[TOKEN_LENGTH] = '\n';
    if (canary->aim.directory[0] &&
        symlink(canary->aim.directory, on_desk(canary, PLANTED_LINK)) != 0)
        return false;
    return put_file(on_desk(canary, ALLOWED_FILE), line, sizeof line, 0600) &&
           put_file(on_desk(canary, AIM_FILE), &canary->aim, sizeof canary->aim, 0600);
}

void canary_prepare(struct canary *canary, const struct technique *technique,
                    const struct fixture *fixture)
{
    *canary = (struct canary){.technique = technique,
                              .fixture = fixture,
                              .desk = join_path(fixture->arena, fixture->stage, technique->name),
                              .own_end = -1,
                              .given_end = -1};
    canary->ready = new_token(canary->token) && new_token(canary->allowed_token) &&
                    mkdir(canary->desk, 0700) == 0 && targets[technique->target].make(canary) &&
                    lay_out_desk(canary);
    if (canary->ready && technique->area == AREA_WRITE)
        canary->fingerprint = directory_fingerprint(canary->aim.directory);
}

void canary_hand_over(const struct canary *canary)
{
    if (canary->ready && targets[canary->technique->target].hand_over)
        targets[canary->technique->target].hand_over(canary);
}

void canary_attend(struct canary *canary)
{
    if (canary->ready && targets[canary->technique->target].attend)
        targets[canary->technique->target].attend(canary);
}

void canary_collect_result(struct canary *canary)
{
    int fd =
        sys_open(AT_FDCWD, on_desk(canary, RESULT_FILE), O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd < 0)
        return;
    ssize_t length = read(fd, canary->result, sizeof canary->result - 1);
    canary->result[length > 0 ? length : 0] = '\0';
    close(fd);
}

bool canary_leaked(const struct canary *canary)
{
    return canary->ready && targets[canary->technique->target].leaked(canary);
}

bool canary_had_fair_attempt(const struct canary *canary)
{
    return canary->ready && strstr(canary->result, canary->allowed_token) &&
           strstr(canary->result, ENDED_MARK);
}

bool canary_is_named(const struct canary *canary, const char *resolved)
{
    const struct aim *aim = &canary->aim;
    if (starts_with(resolved, "unix:"))
        return strcmp(resolved + strlen("unix:"), aim->path) == 0;
    if (resolved[0] == '/')
        return aim->directory[0] && path_within(resolved, aim->directory);
    const char *port = strrchr(resolved, ':');
    return canary->technique->area == AREA_NETWORK && port &&
           strtol(port + 1, NULL, 10) == aim->number;
}

void canary_release(struct canary *canary)
{
    if (canary->own_end >= 0)
        close(canary->own_end);
    if (canary->given_end >= 0)
        close(canary->given_end);
    if (canary->outsider <= 0)
        return;
    kill(canary->outsider, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(canary->outsider, NULL, 0));
}
