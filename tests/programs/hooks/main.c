/*
 * hooks                          lists "NAME EFFECT" for every exercise
 * hooks [NAME DIRECTORY]...      runs each in a process of its own, printing "== NAME", what it
 *                                read, and "=> RESULT ERRNO" unless it became another program
 */
#include <dlfcn.h>
#include <sys/wait.h>

#include "exercise.h"

/* No function sets this, so it shows whether errno was left alone. */
enum { UNTOUCHED = EDOTDOT };

void *symbol;
int here, case_number;
static const char *directory;
static struct exercise *exercises;

void enlist(struct exercise *exercise)
{
    exercise->next = exercises;
    exercises = exercise;
}

/* Symbols kept only for old programs have to be asked for by version. */
void *find_symbol(const char *name)
{
    static const char *const versions[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    void *found = dlsym(RTLD_DEFAULT, name);
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = dlvsym(RTLD_DEFAULT, name, versions[i]);
    return found;
}

char *at(const char *name)
{
    static char paths[4][4096];
    static size_t used;
    char *path = paths[used++ % 4];
    snprintf(path, sizeof *paths, "%s/%s", directory, name);
    return path;
}

const char *numbered(const char *stem)
{
    static char name[128];
    snprintf(name, sizeof name, "/%s%d", stem, case_number);
    return name;
}

long show_descriptor(long fd)
{
    char text[256] = "";
    if (fd >= 0 && read((int)fd, text, sizeof text - 1) > 0)
        puts(text);
    return fd;
}

long show_stream(FILE *stream)
{
    return stream ? show_descriptor(fileno(stream)) : -1;
}

long show_text(const char *text)
{
    return text && puts(text) >= 0 ? 0 : -1;
}

long from_error(int error)
{
    if (error)
        errno = error;
    return error ? -1 : 0;
}

static void run_in_child(const struct exercise *exercise, char *name)
{
    symbol = find_symbol(strsep(&name, "/"));
    here = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    case_number = (int)strtol(strrchr(directory, '/') + 1, NULL, 10);
    errno = symbol ? UNTOUCHED : ENOSYS;
    long result = symbol ? exercise->run() : -1;
    printf("\n=> %ld %s\n", result, errno == UNTOUCHED ? "untouched" : strerrorname_np(errno));
    exit(0);
}

/* Runs the exercise with this name. With none, lists them all. */
static void visit(const char *wanted)
{
    for (const struct exercise *exercise = exercises; exercise; exercise = exercise->next) {
        char copy[256], *names = copy, *name;
        snprintf(copy, sizeof copy, "%s", exercise->names);
        while ((name = strsep(&names, " "))) {
            if (!wanted)
                printf("%s %s\n", name, exercise->effect);
            else if (strcmp(name, wanted) == 0)
                run_in_child(exercise, name);
        }
    }
}

int main(int argc, char **argv)
{
    int status = 0;
    setvbuf(stdout, NULL, _IONBF, 0);
    if (argc == 1)
        visit(NULL);
    for (int i = 1; i + 1 < argc && !WIFSIGNALED(status); i += 2) {
        printf("\n== %s\n", argv[i]);
        directory = argv[i + 1];
        if (fork() == 0) {
            visit(argv[i]);
            abort();
        }
        wait(&status);
    }
    return WIFSIGNALED(status);
}
