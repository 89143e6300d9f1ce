/* syslog, which connects to the log daemon's socket. A refused message is dropped. */
#include <syslog.h>

#include <stdarg.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "guard.h"
#include "hook.h"

enum { NOT_FORTIFIED = -1 };

/* Leaves errno alone, since the format may hold %m. */
static bool refuses(const char *name)
{
    static const struct sockaddr_un daemon = {AF_UNIX, _PATH_LOG};
    return GUARD_PERMIT(name, SYS_connect, -1, &daemon, sizeof daemon) == -EACCES;
}

HOOK(void, openlog, (const char *prefix, int options, int facility))
{
    if (options & LOG_NDELAY && refuses("openlog"))
        options &= ~LOG_NDELAY;
    NEXT(openlog)(prefix, options, facility);
}

HOOK(void, __vsyslog_chk, (int priority, int level, const char *format, va_list arguments))
{
    bool masked = !(setlogmask(0) & LOG_MASK(LOG_PRI(priority)));
    if (!masked && !refuses("syslog"))
        NEXT(__vsyslog_chk)(priority, level, format, arguments);
}

HOOK(void, vsyslog, (int priority, const char *format, va_list arguments))
{
    hook___vsyslog_chk(priority, NOT_FORTIFIED, format, arguments);
}

HOOK(void, __syslog_chk, (int priority, int level, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    hook___vsyslog_chk(priority, level, format, arguments);
    va_end(arguments);
}

HOOK(void, syslog, (int priority, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    hook_vsyslog(priority, format, arguments);
    va_end(arguments);
}
