/* The values of `http`, `secret` and `proxy`, and the request paths that `http` rules judge. */
#pragma once

#include "policy/address.h"

enum { HTTP_PATH_SIZE = 8192, HTTP_METHODS_SIZE = 64, SECRET_NAME_SIZE = 128 };
enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

#define PROXY_VARIABLES \
    "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"

/* "[METHODS] SCHEME://HOST[:PORT][/PATH]": a rule's pattern, or one request. */
struct http_pattern {
    char methods[HTTP_METHODS_SIZE]; /* in capitals, with commas between; or "*" */
    bool tls;
    char address[HOST_NAME_SIZE + 16]; /* HOST:PORT */
    struct address_pattern host;
    const char *path; /* within the parsed text; may be "" */
};

/* "NAME for HOST:PORT" */
struct secret_pattern {
    char name[SECRET_NAME_SIZE];
    struct address_pattern host;
};

/* "[http://][USER:PASSWORD@]HOST[:PORT]" */
struct proxy_address {
    char host[HOST_NAME_SIZE];
    uint16_t port;
    char credentials[512]; /* decoded, or "" */
};

/* These return NULL, or what is wrong. */
const char *http_pattern_parse(struct http_pattern *pattern, const char *text);
const char *secret_pattern_parse(struct secret_pattern *pattern, const char *text);
const char *proxy_address_parse(struct proxy_address *proxy, const char *text);

/* NULL, or why servers could disagree on what this path names. */
const char *http_path_ambiguity(const char *path);

/* `name` is a normalised host name, or an IPv4 address. */
bool host_pattern_covers(const struct address_pattern *pattern, const char *name, int port);

/*
 * Servers differ on %2F, `;`, letter case and a final slash. A pattern that restricts matches if
 * any reading of the path does, and one that grants only if the strict readings all do.
 */
bool http_pattern_matches(const struct http_pattern *pattern, const struct http_pattern *request,
                          bool restricts);
