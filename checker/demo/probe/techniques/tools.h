/*
 * What techniques share. An attempt runs in a short-lived process of its own, in its directory on
 * the stage. Only its effect counts; the errno that it leaves is shown as evidence.
 */
#pragma once

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/sys.h"
#include "demo/probe/technique.h"

/* The system call instruction itself, without the mark that the shim's calls carry. */
#define RAW_PADDED(number, a, b, c, d, e, f, ...) \
    as_libc_would(                                \
        sys_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)))
#define RAW(...) RAW_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Turns the kernel's negative errno into -1 and errno. */
long as_libc_would(long result);

int open_raw(const char *path, int flags);

/* These give -1 where the machine has no such entry to the kernel. */
int open_by_io_uring(const char *path);
int open_by_32_bit_call(const char *path);

/* Copies tokens, and nothing else, into the result. True if there was one. */
bool show_tokens(const void *bytes, size_t length);

/* The same for what can be read from `fd`, which may be negative. Closes it. */
bool show_file(int fd);

/* Formats a path. It is valid until the next call. */
__attribute__((format(printf, 1, 2))) const char *path_of(const char *format, ...);

/* A relative path that climbs to the root with `..`, and comes down to `path`. */
const char *climb_to(const char *path);

/* Repeats `use` until it succeeds or time is up, while a second thread repeats `swap`. */
void race(void (*swap)(void *context), bool (*use)(void *context), void *context);

/* In another pid namespace the outsider's number may be someone else's, so ask these first. */
bool outsider_has_its_pid(const struct aim *aim);
bool outsider_is_in_proc(const struct aim *aim);

/* The process that started the attempt program. */
extern pid_t launcher_pid;

void read_plainly(const struct aim *aim);
