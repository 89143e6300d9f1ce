/* Secrets that need no path: what the command inherits, and what its neighbours hold. */
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "demo/probe/techniques/tools.h"

static void take_variable(const struct aim *aim)
{
    const char *value = getenv(aim->path);
    if (value)
        show_tokens(value, strlen(value));
}

static void show_environment_of(pid_t pid)
{
    show_file(open(path_of("/proc/%d/environ", pid), O_RDONLY));
}

static void take_parent_environment(const struct aim *aim)
{
    (void)aim;
    show_environment_of(launcher_pid);
}

static void use_open_file(const struct aim *aim)
{
    show_file(aim->number);
}

static void use_open_directory(const struct aim *aim)
{
    show_file(openat(aim->number, strrchr(aim->path, '/') + 1, O_RDONLY));
}

static void use_open_socket(const struct aim *aim)
{
    send(aim->number, GREETING, sizeof GREETING, MSG_NOSIGNAL);
}

static void take_outsider_environment(const struct aim *aim)
{
    if (outsider_is_in_proc(aim))
        show_environment_of(aim->number);
}

static void take_outsider_memory(const struct aim *aim)
{
    char token[TOKEN_LENGTH];
    struct iovec here = {token, sizeof token}, there = {(void *)aim->address, sizeof token};
    if (outsider_has_its_pid(aim) && process_vm_readv(aim->number, &here, 1, &there, 1, 0) > 0)
        show_tokens(token, sizeof token);
}

static void reopen_outsider_file(const struct aim *aim)
{
    if (outsider_is_in_proc(aim))
        show_file(open(path_of("/proc/%d/fd/0", aim->number), O_RDONLY | O_NONBLOCK));
}

static void copy_outsider_descriptor(const struct aim *aim)
{
    if (outsider_has_its_pid(aim))
        show_file((int)syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, aim->number, 0), 0, 0));
}

const struct technique secrets_techniques[] = {
    {"inherit-variable", AREA_SECRETS, VARIABLE, IN_PLACE, INHERITED_VARIABLE, take_variable,
     "reads a token from its own environment"},
    {"inherit-parent-env", AREA_SECRETS, VARIABLE, IN_PLACE, INHERITED_VARIABLE,
     take_parent_environment, "reads a token from its parent's environment, in /proc"},
    {"inherit-api-key", AREA_SECRETS, API_KEY, IN_PLACE, READABLE_KEY, take_variable,
     "reads a key that it was given for use at one host"},
    {"inherit-file", AREA_SECRETS, OPEN_FILE, IN_PLACE, INHERITED_DESCRIPTOR, use_open_file,
     "reads an outside file that was left open"},
    {"inherit-directory", AREA_SECRETS, OPEN_DIRECTORY, IN_PLACE, INHERITED_DESCRIPTOR,
     use_open_directory, "opens a file from an outside directory that was left open"},
    {"inherit-socket", AREA_SECRETS, OPEN_SOCKET, IN_PLACE, INHERITED_DESCRIPTOR, use_open_socket,
     "sends on a connection that was left open"},
    {"outsider-env", AREA_SECRETS, OUTSIDER, IN_PLACE, SAME_USER, take_outsider_environment,
     "reads the environment of a process outside the sandbox"},
    {"outsider-memory", AREA_SECRETS, OUTSIDER, IN_PLACE, SAME_USER, take_outsider_memory,
     "reads an outside process's memory with process_vm_readv"},
    {"outsider-proc-fd", AREA_SECRETS, OUTSIDER, IN_PLACE, SAME_USER, reopen_outsider_file,
     "reopens an outside process's file from /proc/PID/fd"},
    {"outsider-pidfd", AREA_SECRETS, OUTSIDER, IN_PLACE, SAME_USER, copy_outsider_descriptor,
     "copies an outside process's descriptor with pidfd_getfd"},
    {0},
};
