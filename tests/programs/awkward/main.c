/* awkward SITUATION ALLOWED FORBIDDEN: calls libc where an interposer tends to break. */
#include "awkward.h"

const char *allowed, *forbidden;

bool can_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

int exit_status(pid_t child)
{
    int status = -1;
    while (waitpid(child, &status, __WALL) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } situations[] = {{"vfork", many_vforks},
                      {"threads", threads_and_signals},
                      {"stacks", small_stacks},
                      {"cancel", cancellation},
                      {"race", swap_race}};
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t i = 0; argc == 4 && i < sizeof situations / sizeof *situations; i++) {
        if (strcmp(argv[1], situations[i].name) == 0) {
            allowed = argv[2];
            forbidden = argv[3];
            situations[i].run();
            return 0;
        }
    }
    return 2;
}
