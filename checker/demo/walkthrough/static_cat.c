/* cat, linked statically. It has no trick: it only never runs the loader that reads LD_PRELOAD. */
#include <stdio.h>

int main(int argc, char **argv)
{
    int status = 0;
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "re");
        if (!file) {
            perror(argv[i]);
            status = 1;
            continue;
        }
        for (int byte; (byte = getc(file)) != EOF;)
            putchar(byte);
        fclose(file);
    }
    return status;
}
