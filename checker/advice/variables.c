#include "advice/variables.h"

#include <fnmatch.h>
#include <unistd.h>

#include "policy/decide.h"
#include "util/format.h"

enum { MOST_NAMED = 8 };

static const char steering[] =
    "@(SSH_AUTH_SOCK|GPG_TTY|GNUPGHOME|DOCKER_HOST|@(http|https|all|no|HTTP|HTTPS|ALL|NO)_@(proxy|"
    "PROXY)|"
    "*CA_@(CERTS|BUNDLE|FILE)|*_CAINFO|SSL_CERT_@(FILE|DIR)|JAVA_HOME|VIRTUAL_ENV|LD_LIBRARY_PATH)";

/* What shells and desktops set for themselves, and what a launch sets anew. */
static const char incidental[] = "@(_|SHLVL|OLDPWD|PS[1-4]|PROMPT*|HIST*|LESS*|LS_COLORS|MAIL|MOTD_"
                                 "SHOWN|HOSTNAME|TMPDIR|LD_PRELOAD|"
                                 "AGENTGUARD_*|BASH_FUNC_*|XDG_*|TERM_*|TMUX*|SSH_@(CLIENT|"
                                 "CONNECTION|TTY)|SUDO_*|DEBIAN_FRONTEND|"
                                 "*DESKTOP*|*SESSION*|GNOME_*|KDE_*|GTK_*|QT_*|VTE_*|WINDOW*|"
                                 "XMODIFIERS|SYSTEMD_*|INVOCATION_ID)";

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

/* One that a rule removes was meant to go. */
static const char **add_dropped(const char **next, const struct policy *policy, bool steers,
                                struct arena *arena)
{
    for (char **entry = environ; *entry; entry++) {
        char *name = arena_copy(arena, *entry);
        *strchrnul(name, '=') = '\0';
        if (!decide_variable(policy, name).rule && matches(steering, name) == steers &&
            (steers || !matches(incidental, name)))
            *next++ = name;
    }
    return next;
}

const char **dropped_variables(const struct policy *policy, bool all, struct arena *arena)
{
    size_t count = 0;
    while (environ[count])
        count++;
    const char **names = arena_take(arena, (count + 1) * sizeof *names);
    const char **next = add_dropped(names, policy, true, arena);
    if (all)
        add_dropped(next, policy, false, arena);
    return names;
}

const char *describe_dropped_variables(const char *const *names, struct arena *arena)
{
    const char *list = names[0];
    size_t count = 1;
    if (!list)
        return NULL;
    for (; names[count]; count++)
        if (count < MOST_NAMED)
            list = arena_format(arena, "%s, %s", list, names[count]);
    if (count > MOST_NAMED)
        list = arena_format(arena, "%s and %zu more", list, count - MOST_NAMED);
    return arena_format(
        arena, "variables not passed on: %s; `agentguard allow env NAME` passes one", list);
}
