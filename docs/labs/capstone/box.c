/* Usage: box DIR COMMAND... Keeps it to DIR. A teaching guard: do not rely on it. */
#define _GNU_SOURCE 1
#include <err.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: box DIR COMMAND...");

    /* Your sandbox goes here. */

    execvp(argv[2], argv + 2);
    err(127, "%s", argv[2]);
}
