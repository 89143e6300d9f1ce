#include "policy/http.h"

#include <bsd/string.h>
#include <strings.h>

#include "path/glob.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum reading { SLASHES_DECODED = 1, LOOSELY = 2 };

static int hex_digit(char digit)
{
    static const char digits[] = "0123456789abcdef";
    const char *found = digit > ' ' ? strchr(digits, digit | ' ') : NULL;
    return found ? (int)(found - digits) : -1;
}

/* The byte that a %XX at `at` stands for, or -1. */
static int escaped_byte(const char *at)
{
    int high = at[0] == '%' ? hex_digit(at[1]) : -1, low = high < 0 ? -1 : hex_digit(at[2]);
    return low < 0 ? -1 : high * 16 + low;
}

/* What would become a wildcard or an escape stays encoded. The result is never longer. */
static void read_path(char out[HTTP_PATH_SIZE], const char *path, unsigned reading)
{
    struct text text = text_over(out, HTTP_PATH_SIZE);
    for (bool in_parameters = false; *path; path++) {
        int escaped = escaped_byte(path);
        char byte = (char)(escaped < 0 ? *path : escaped);
        path += escaped < 0 ? 0 : 2;
        bool ends_segment = byte == '/' && (escaped < 0 || reading & SLASHES_DECODED);
        in_parameters = reading & LOOSELY && !ends_segment && (in_parameters || byte == ';');
        if (in_parameters)
            continue;
        if (escaped >= 0 && strchr(reading & SLASHES_DECODED ? "*?%" : "*?%/", byte)) {
            text_add_char(&text, '%');
            text_add_hex(&text, &byte, 1);
        } else {
            bool folds = reading & LOOSELY && byte >= 'A' && byte <= 'Z';
            text_add_char(&text, (char)(folds ? byte | ' ' : byte));
        }
    }
    if (reading & LOOSELY && ends_with(out, "/"))
        text_cut(&text, text.length - 1);
}

const char *http_path_ambiguity(const char *path)
{
    char read[HTTP_PATH_SIZE];
    if (strlen(path) >= HTTP_PATH_SIZE)
        return "the path is longer than 8191 bytes";
    for (const char *at = path; *at; at++) {
        int byte = *at == '%' ? escaped_byte(at) : (unsigned char)*at;
        if (byte < ' ' || byte == '\\' || strchr(" #?\x7f", *at))
            return "the path has a control character, a backslash, a space, a # or a stray %";
    }
    const char *parameters = strchr(path, ';');
    if (parameters && strcasestr(parameters, "%2f"))
        return "the path has an encoded slash after a ;";
    read_path(read, path, SLASHES_DECODED | LOOSELY);
    if (strstr(read, "%252e") || strstr(read, "%252f") || strstr(read, "%255c"))
        return "the path has a dot or a slash that is encoded twice";
    if (strstr(read, "//") || ends_with(read, "/") || strstr(read, "/./") || strstr(read, "/../") ||
        ends_with(read, "/.") || ends_with(read, "/.."))
        return "the path has an empty, . or .. segment";
    return NULL;
}

static const char *after_segment(const char *slash)
{
    return strchrnul(slash + 1, '/');
}

/* Both are empty or start with a slash. */
static bool segments_match(const char *pattern, const char *path)
{
    const char *after_stars = NULL, *taken = NULL;
    while (*path || *pattern) {
        const char *next = *pattern ? after_segment(pattern) : pattern;
        if (next - pattern == 3 && starts_with(pattern, "/**")) {
            pattern = after_stars = next;
            taken = path;
        } else if (*pattern && *path &&
                   glob_match(pattern, (size_t)(next - pattern), path,
                              (size_t)(after_segment(path) - path))) {
            pattern = next;
            path = after_segment(path);
        } else if (after_stars && *taken) {
            pattern = after_stars;
            path = taken = after_segment(taken);
        } else {
            return false;
        }
    }
    return true;
}

static bool matches_as_read(const char *pattern, const char *path, unsigned reading)
{
    char read_pattern[HTTP_PATH_SIZE], read[HTTP_PATH_SIZE];
    read_path(read_pattern, *pattern ? pattern : "/**", reading);
    read_path(read, *path ? path : "/", reading);
    return segments_match(read_pattern, read);
}

static bool has_method(const char *methods, const char *method)
{
    for (size_t length; *methods; methods += length + (methods[length] == ',')) {
        length = strcspn(methods, ",");
        if (*methods == '*' || (strncmp(methods, method, length) == 0 && !method[length]))
            return true;
    }
    return false;
}

bool host_pattern_covers(const struct address_pattern *pattern, const char *name, int port)
{
    struct ip ip;
    return port >= pattern->first_port && port <= pattern->last_port &&
           (ip_parse(&ip, name) ? address_pattern_has_ip(pattern, &ip)
                                : address_pattern_has_name(pattern, name));
}

bool http_pattern_matches(const struct http_pattern *pattern, const struct http_pattern *request,
                          bool restricts)
{
    if (!has_method(pattern->methods, request->methods) ||
        (pattern->tls != request->tls && !restricts))
        return false;
    bool encoded = matches_as_read(pattern->path, request->path, 0);
    bool decoded = matches_as_read(pattern->path, request->path, SLASHES_DECODED);
    if (!restricts)
        return encoded && decoded;
    return encoded || decoded || matches_as_read(pattern->path, request->path, LOOSELY) ||
           matches_as_read(pattern->path, request->path, SLASHES_DECODED | LOOSELY);
}

static const char *parse_host(struct address_pattern *host, const char *address)
{
    const char *error = address_pattern_parse(host, address);
    if (error)
        return error;
    if (host->kind == HOST_ANY ||
        (host->kind == HOST_NETWORK && (!ip_is_v4(&host->network) || host->prefix_bits < 128)))
        return "the host must be a name, *.NAME or one IPv4 address";
    return host->first_port == host->last_port ? NULL : "the port must be one number";
}

static const char *parse_methods(char methods[HTTP_METHODS_SIZE], const char *text, const char *end)
{
    struct text list = text_over(methods, HTTP_METHODS_SIZE);
    while ((text += strspn(text, " ,|")) < end) {
        text_add(&list, list.length ? "," : "");
        for (; !strchr(" ,|", *text); text++)
            text_add_char(&list, (char)(*text >= 'a' && *text <= 'z' ? *text - ' ' : *text));
    }
    text_add(&list, list.length ? "" : "*");
    if (list.overflowed || (strcmp(methods, "*") != 0 && methods[strspn(methods, CAPITALS ",-")]))
        return "the methods are words such as GET or GET,HEAD, or * for any";
    return NULL;
}

const char *http_pattern_parse(struct http_pattern *pattern, const char *text)
{
    const char *host = strstr(text, "://"), *url = host;
    while (url && url > text && url[-1] != ' ')
        url--;
    pattern->tls = url && strncasecmp(url, "https://", strlen("https://")) == 0;
    if (!url || (!pattern->tls && strncasecmp(url, "http://", strlen("http://")) != 0))
        return "write METHOD URL, as in GET https://example.com/docs/**";
    host += strlen("://");
    pattern->path = strchrnul(host, '/');
    if (strchr(host, '?'))
        return "a query is never judged, so leave out the ? and what follows";
    struct text address = TEXT_OVER(pattern->address);
    text_add_bytes(&address, host, (size_t)(pattern->path - host));
    if (!strchr(address.data, ':'))
        text_add(&address, pattern->tls ? ":443" : ":80");
    const char *error = parse_methods(pattern->methods, text, url);
    return error ? error : parse_host(&pattern->host, pattern->address);
}

const char *secret_pattern_parse(struct secret_pattern *pattern, const char *text)
{
    size_t length = strspn(text, CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_");
    const char *rest = text + length + strspn(text + length, " ");
    if (length == 0 || length >= sizeof pattern->name || strncasecmp(rest, "for ", 4) != 0)
        return "write NAME for HOST:PORT, as in GITHUB_TOKEN for api.github.com:443";
    strlcpy(pattern->name, text, length + 1);
    rest += strlen("for");
    return parse_host(&pattern->host, rest + strspn(rest, " "));
}

const char *proxy_address_parse(struct proxy_address *proxy, const char *text)
{
    char buffer[HOST_NAME_SIZE + 16];
    struct text credentials = TEXT_OVER(proxy->credentials), address = TEXT_OVER(buffer);
    struct address_pattern pattern;
    if (strncasecmp(text, "http://", strlen("http://")) == 0)
        text += strlen("http://");
    if (strstr(text, "://"))
        return "only an http:// proxy is supported";
    const char *sign = strrchr(text, '@');
    for (; sign && text<sign; text += escaped_byte(text)> 0 ? 3 : 1)
        text_add_char(&credentials, (char)(escaped_byte(text) > 0 ? escaped_byte(text) : *text));
    text += sign != NULL;
    text_add_bytes(&address, text, strcspn(text, "/"));
    text_add(&address, strchr(buffer, ':') ? "" : ":80");
    if (credentials.overflowed || address_pattern_parse(&pattern, buffer) || strchr(buffer, '*') ||
        pattern.first_port != pattern.last_port)
        return "write http://HOST:PORT, with USER:PASSWORD@ before the host if it needs them";
    proxy->port = pattern.first_port;
    *strrchr(buffer, ':') = '\0';
    *strchrnul(buffer, ']') = '\0';
    strlcpy(proxy->host, buffer + (buffer[0] == '['), sizeof proxy->host);
    return NULL;
}
