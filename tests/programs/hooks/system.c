/* Functions whose file has a fixed name. The scenario mounts its own over each such directory. */
#include <mqueue.h>
#include <semaphore.h>
#include <shadow.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <syslog.h>
#include <utmp.h>

#include "exercise.h"

int ruserpass_type(const char *host, const char **user, const char **password);
void syslog_chk_type(int priority, int level, const char *format, ...);
void vsyslog_chk_type(int priority, int level, const char *format, va_list arguments);

BRIEF(changes_system, "shm_open", AS(shm_open)(numbered("new"), O_RDWR | O_CREAT, 0640));
BRIEF(changes_system, "shm_unlink sem_unlink", AS(shm_unlink)(numbered("old")));
BRIEF(changes_system, "sem_open",
      AS(sem_open)(numbered("new"), O_CREAT, 0640, 3) == SEM_FAILED ? -1 : 0);
BRIEF(changes_system, "sethostid", AS(sethostid)(0x1234));
BRIEF(changes_system, "lckpwdf", AS(lckpwdf)());

static long send_message(int queue)
{
    return queue < 0 || mq_send(queue, "m", 1, 0) < 0 ? -1 : queue;
}

BRIEF(changes_queue, "mq_open __mq_open_2", send_message(AS(mq_open)(QUEUE, O_WRONLY)));
BRIEF(changes_queue, "mq_unlink", AS(mq_unlink)(QUEUE));

static const struct utmp session = {.ut_type = USER_PROCESS, .ut_line = "new", .ut_id = "new"};

EXERCISE(reads, "utmpname utmpxname")
{
    const struct utmp *first = AS(utmpname)(at("sessions")) < 0 ? NULL : getutent();
    return first ? printf("%.32s\n", first->ut_user) : -1;
}

BRIEF(changes, "pututline pututxline",
      utmpname(at("sessions")) == 0 && AS(pututline)(&session) ? 0 : -1);
BRIEF(changes, "updwtmp updwtmpx", (AS(updwtmp)(at("sessions"), &session), 0));
BRIEF(changes_system, "login", (AS(login)(&session), 0));
BRIEF(changes_system, "logwtmp", (AS(logwtmp)("line", "user", "host"), 0));
BRIEF(changes_system, "logout", AS(logout)("old") - 1);

/* Both structures begin with a name and a password. */
static struct spwd entry, *found;
static char buffer[1024];
#define RESULT &entry, buffer, sizeof buffer, &found

static long show_password(const struct spwd *account)
{
    return show_text(account ? account->sp_pwdp : NULL);
}

BRIEF(reads_system, "getspnam getsgnam", show_password(AS(getspnam)("account")));
BRIEF(reads_system, "getspent getsgent", show_password(AS(getspent)()));
BRIEF(reads_system, "getspnam_r getsgnam_r",
      show_password(AS(getspnam_r)("account", RESULT) ? NULL : found));
BRIEF(reads_system, "getspent_r getsgent_r", show_password(AS(getspent_r)(RESULT) ? NULL : found));
BRIEF(reads_system, "setspent setsgent", (AS(setspent)(), show_descriptor(here + 1)));

EXERCISE(reads_system, "ruserpass")
{
    const char *user = NULL, *password = NULL;
    AS(ruserpass_type)("server", &user, &password);
    return show_text(password);
}

static long log_from_list(int level, ...)
{
    va_list arguments;
    va_start(arguments, level);
    if (level)
        AS(vsyslog_chk_type)(LOG_INFO, level, "case %d", arguments);
    else
        AS(vsyslog)(LOG_INFO, "case %d", arguments);
    va_end(arguments);
    return 0;
}

BRIEF(logs, "syslog", (AS(syslog)(LOG_INFO, "case %d", case_number), 0));
BRIEF(logs, "__syslog_chk", (AS(syslog_chk_type)(LOG_INFO, 1, "case %d", case_number), 0));
BRIEF(logs, "vsyslog", log_from_list(0, case_number));
BRIEF(logs, "__vsyslog_chk", log_from_list(1, case_number));

EXERCISE(logs, "openlog")
{
    AS(openlog)("test", LOG_NDELAY, LOG_USER);
    return dprintf(here + 1, "case %d", case_number);
}
