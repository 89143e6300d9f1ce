/* results walk|match|stream NAME...: prints all that libc answers, for comparing two runs. */
#include "results.h"

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[1], "walk") == 0)
            print_walks(argv[i]);
        else if (strcmp(argv[1], "match") == 0)
            print_matches(argv[i]);
        else
            print_streams(argv[i]);
    }
    return 0;
}
