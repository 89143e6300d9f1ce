/* Refuses names that end in .secret. A teaching guard: it protects nothing. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool refuse(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (!suffix || strcmp(suffix, ".secret") != 0)
        return false;
    errno = EACCES;
    return true;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (refuse(path))
        return -1;
    int (*real_open)(const char *, int, ...) = dlsym(RTLD_NEXT, "open");
    return real_open(path, flags, mode);
}

/* The path by which this library was loaded. */
const char *own_path(void);

const char *own_path(void)
{
    Dl_info info;
    return dladdr((void *)refuse, &info) ? info.dli_fname : "";
}

int execve(const char *path, char *const argv[], char *const envp[])
{
    int (*real_execve)(const char *, char *const[], char *const[]) = dlsym(RTLD_NEXT, "execve");
    static const char key[] = "LD_PRELOAD=";
    size_t count = 0, kept = 0;
    while (envp && envp[count])
        count++;

    /* On the stack, because the caller may be the child of a vfork. */
    char *entries[count + 2];
    const char *theirs = "";
    for (size_t i = 0; i < count; i++) {
        if (strncmp(envp[i], key, strlen(key)) == 0)
            theirs = envp[i] + strlen(key);
        else
            entries[kept++] = envp[i];
    }
    char preload[sizeof key + strlen(own_path()) + 1 + strlen(theirs)];
    snprintf(preload, sizeof preload, "%s%s:%s", key, own_path(), theirs);
    entries[kept++] = preload;
    entries[kept] = NULL;
    return real_execve(path, argv, entries);
}
