#include "policy/hosts.h"

#include <bsd/string.h>
#include <stdatomic.h>

#include "base/sys.h"

enum { REMEMBERED_HOSTS = 2048, HOSTS_FILE_LIMIT = 16 * 1024 * 1024 };

struct host {
    struct ip ip;
    char name[HOST_NAME_SIZE];
};

/* No lock, since hooks run in signal handlers. A version is odd while its entry is written. */
static struct {
    atomic_uint version;
    struct host host;
} remembered[REMEMBERED_HOSTS];
static atomic_size_t remembered_count;

void hosts_visit_remembered(host_visitor *visit, void *context)
{
    size_t count = remembered_count;
    for (size_t i = 0; i < count && i < REMEMBERED_HOSTS; i++) {
        unsigned version = remembered[i].version;
        struct host host = remembered[i].host;
        atomic_thread_fence(memory_order_acquire);
        if (version > 0 && version % 2 == 0 && version == remembered[i].version)
            visit(context, host.name, &host.ip);
    }
}

struct search {
    const char *name;
    const struct ip *ip;
    bool found;
};

static void compare(void *context, const char *name, const struct ip *ip)
{
    struct search *search = context;
    search->found |= (!search->ip || memcmp(ip, search->ip, sizeof *ip) == 0) &&
                     (!search->name || strcmp(name, search->name) == 0);
}

void hosts_remember(const char *name, const struct ip *ip)
{
    struct ip destination = *ip;
    ip_as_destination(&destination);
    struct search search = {name, &destination, false};
    hosts_visit_remembered(compare, &search);
    if (search.found)
        return;
    size_t slot = remembered_count++ % REMEMBERED_HOSTS;
    remembered[slot].version++;
    remembered[slot].host.ip = destination;
    strlcpy(remembered[slot].host.name, name, HOST_NAME_SIZE);
    remembered[slot].version++;
}

static void visit_line(char *line, host_visitor *visit, void *context)
{
    static const char blanks[] = " \t\r";
    char name[HOST_NAME_SIZE], *rest;
    struct ip ip;
    line[strcspn(line, "#")] = '\0';
    const char *word = strtok_r(line, blanks, &rest);
    if (!word || !ip_parse(&ip, word))
        return;
    ip_as_destination(&ip);
    while ((word = strtok_r(NULL, blanks, &rest)))
        if (host_name_normalise(name, word))
            visit(context, name, &ip);
}

void hosts_visit_file(host_visitor *visit, void *context)
{
    char *file = sys_map(HOSTS_FILE_LIMIT);
    if (file && sys_read_file("/etc/hosts", file, HOSTS_FILE_LIMIT) > 0)
        for (char *rest = file; rest;)
            visit_line(strsep(&rest, "\n"), visit, context);
    sys_unmap(file, HOSTS_FILE_LIMIT);
}

bool hosts_file_has_name(const char *name)
{
    struct search search = {.name = name};
    hosts_visit_file(compare, &search);
    return search.found;
}

bool hosts_file_has_ip(const struct ip *ip)
{
    struct search search = {.ip = ip};
    hosts_visit_file(compare, &search);
    return search.found;
}
