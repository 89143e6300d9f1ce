/* An exercise calls one libc function, found by name, on the fixtures of one case. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct exercise {
    const char *effect; /* what the scenario should look for */
    const char *names;  /* symbols, each with an optional /VARIANT, between spaces */
    long (*run)(void);  /* negative on failure */
    struct exercise *next;
};

void enlist(struct exercise *exercise);

#define EXERCISE_AT(line, effect, names)                                      \
    static long run_##line(void);                                             \
    __attribute__((constructor)) static void enlist_##line(void)              \
    {                                                                         \
        static struct exercise exercise = {#effect, names, run_##line, NULL}; \
        enlist(&exercise);                                                    \
    }                                                                         \
    static long run_##line(void)
#define EXERCISE_EXPANDED(...) EXERCISE_AT(__VA_ARGS__)

#define SEMICOLON_FOLLOWS _Static_assert(1, "")

/* A function body follows the first. The second is an exercise that is one expression. */
#define EXERCISE(effect, names) EXERCISE_EXPANDED(__COUNTER__, effect, names)
#define BRIEF(effect, names, expression) \
    EXERCISE(effect, names)              \
    {                                    \
        return (expression);             \
    }                                    \
    SEMICOLON_FOLLOWS

/* The symbol under test, with the type of `function`. */
extern void *symbol;
#define AS(function) ((__typeof__(&(function)))symbol)

/* Any other function, found as the symbol was, so that a static build need not link it. */
void *find_symbol(const char *name);
#define FIND(function) ((__typeof__(&(function)))find_symbol(#function))

/* The case's directory: a descriptor, the path of a name in it, and its own name as a number. */
extern int here;
char *at(const char *name);
extern int case_number;

/* "/STEMNUMBER", the case's own name for a shared object; and that of its message queue. */
const char *numbered(const char *stem);
#define QUEUE numbered(getenv("QUEUE_STEM"))

/* Each prints what it was given to read, and passes on a failure. */
long show_descriptor(long fd);
long show_stream(FILE *stream);
long show_text(const char *text);

/* For functions that return an error number. */
long from_error(int error);
