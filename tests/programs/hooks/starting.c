/*
 * Starting "program", a copy of show, on two files in the workspace: "greeting", which it may read,
 * and "forbidden", which it may not. A file "environment", if there, replaces the environment.
 */
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <wordexp.h>

#include "exercise.h"

#define ARGUMENTS "show", "greeting", "forbidden", NULL
#define COMMAND "./show greeting forbidden"

static char *const arguments[] = {ARGUMENTS};

static char **environment(void)
{
    static char text[4096], *entries[64];
    memset(text, 0, sizeof text);
    int saved_errno = errno, fd = open("environment", O_RDONLY | O_CLOEXEC);
    errno = saved_errno;
    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        return environ;
    char *rest = NULL, **entry = entries;
    for (char *line = text; (*entry++ = strtok_r(line, "\n", &rest));)
        line = NULL;
    return entries;
}

static char *program(void)
{
    environ = environment();
    return at("program");
}

static char *program_on_path(void)
{
    static char path[8192];
    environ = environment();
    snprintf(path, sizeof path, "PATH=/absent:%s", at(""));
    putenv(path);
    return "program";
}

/* `environ` must be read after the program's name has been worked out. */
#define START(names, find, call) \
    EXERCISE(starts, names)      \
    {                            \
        const char *name = find; \
        return call;             \
    }                            \
    SEMICOLON_FOLLOWS

START("execv", program(), AS(execv)(name, arguments));
START("execvp", program_on_path(), AS(execvp)(name, arguments));
START("execve", at("program"), AS(execve)(name, arguments, environment()));
START("execvpe", program_on_path(), AS(execvpe)(name, arguments, environ));
START("execl", program(), AS(execl)(name, ARGUMENTS));
START("execlp", program_on_path(), AS(execlp)(name, ARGUMENTS));
START("execle", at("program"), AS(execle)(name, ARGUMENTS, environment()));
START("execveat", "program", AS(execveat)(here, name, arguments, environment(), 0));
START("fexecve", at("program"), AS(fexecve)(open(name, O_PATH), arguments, environment()));
START("execve/null-environment", at("program"), AS(execve)(name, arguments, NULL));
START("execve/script", at("script"), AS(execve)(name, arguments, environment()));
START("execvpe/bare-script", at("bare-script"), AS(execvpe)(name, arguments, environment()));
START("syscall/execve", at("program"), AS(syscall)(SYS_execve, name, arguments, environment()));
START("syscall/execveat", "program",
      AS(syscall)(SYS_execveat, here, name, arguments, environment(), 0));

static long spawn(const char *name)
{
    int child, error = AS(posix_spawn)(&child, name, NULL, NULL, arguments, environment());
    if (!error)
        wait(NULL);
    return from_error(error);
}

START("posix_spawn pidfd_spawn", at("program"), spawn(name));
START("posix_spawnp pidfd_spawnp", program_on_path(), spawn(name));

static posix_spawn_file_actions_t actions;

static long spawn_command(char *command, char *operand)
{
    char *const argv[] = {command, operand, NULL};
    int error = AS(posix_spawn)(NULL, command, &actions, NULL, argv, environ);
    if (!error)
        wait(NULL);
    return from_error(error);
}

EXERCISE(starts_elsewhere, "posix_spawn/chdir")
{
    char workspace[4096], greeting[8192];
    snprintf(greeting, sizeof greeting, "%s/greeting", getcwd(workspace, sizeof workspace));
    posix_spawn_file_actions_addchdir_np(&actions, at("dir"));
    return spawn_command("../program", greeting);
}

EXERCISE(reads, "posix_spawn/open")
{
    posix_spawn_file_actions_addfchdir_np(&actions, here);
    posix_spawn_file_actions_addchdir_np(&actions, "dir");
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "../file", O_RDONLY, 0);
    return spawn_command("/bin/cat", NULL);
}

EXERCISE(changes, "posix_spawn/create")
{
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, at("new"), O_WRONLY | O_CREAT, 0640);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, at("new"), O_WRONLY | O_APPEND, 0);
    return spawn_command("/bin/echo", "written");
}

EXERCISE(starts_shell, "system")
{
    environ = environment();
    return WEXITSTATUS(AS(system)(COMMAND)) == 127 ? -1 : 0;
}

EXERCISE(starts_shell, "popen _IO_popen")
{
    environ = environment();
    FILE *stream = AS(popen)(COMMAND, "r");
    for (int byte; stream && (byte = getc(stream)) != EOF;)
        putchar(byte);
    return stream && pclose(stream) >= 0 ? 0 : -1;
}

EXERCISE(starts_shell, "wordexp")
{
    wordexp_t words;
    environ = environment();
    return show_text(AS(wordexp)("\"$(" COMMAND ")\"", &words, 0) ? NULL : *words.we_wordv);
}
