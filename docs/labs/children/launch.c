/*
 * Usage: launch [--null | NAME=VALUE...] PROGRAM [ARGUMENT...]
 * Calls execve with exactly the given variables, or with NULL in their place.
 */
#include <err.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *variables[argc];
    int count = 0;
    bool null = argc > 1 && strcmp(argv[1], "--null") == 0;
    char **command = argv + 1 + null;
    while (*command && strchr(*command, '='))
        variables[count++] = *command++;
    variables[count] = NULL;
    if (!*command)
        errx(2, "usage: launch [--null | NAME=VALUE...] PROGRAM [ARGUMENT...]");
    execve(*command, command, null ? NULL : variables);
    err(127, "%s", *command);
}
