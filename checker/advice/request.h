/* A request in words, as a person types it and as the log's `resolved` shows it. */
#pragma once

#include "syscalls/finding.h"

struct request {
    enum action action; /* ACTION_ENV too */
    /* A real path, unix:PATH, unix:@NAME, ADDRESS:PORT, HOST:PORT, HOST, or a variable. */
    const char *target;
    char *const *argv; /* exec, or NULL */
};

/* From ACTION TARGET [ARGUMENT...], resolving any path. Returns NULL, or what is wrong. */
const char *request_parse(struct request *request, char **words, struct arena *arena);

/* Prefers a host name to the address that it happened to have. */
struct request request_of(const struct finding *finding, struct arena *arena);

struct verdict request_decide(const struct policy *policy, const struct request *request);

/* The path that the request is about, or NULL. */
const char *request_path(const struct request *request);
