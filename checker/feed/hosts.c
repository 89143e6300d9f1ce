#include "feed/hosts.h"

#include <stdio.h>

#include "policy/hosts.h"

struct host {
    char name[HOST_NAME_SIZE];
    int64_t port; /* -1 for a lookup */
};

static struct host host_of(const struct request *request)
{
    const char *target = request->resolved, *colon = strrchr(target, ':');
    struct host host = {.port = colon ? take_number(&(const char *){colon + 1}) : -1};
    int length = colon ? (int)(colon - target) : HOST_NAME_SIZE;
    snprintf(host.name, sizeof host.name, "%.*s", request->host ? HOST_NAME_SIZE - 1 : length,
             request->host ? request->host : target);
    return host;
}

void hosts_count(struct rows *hosts, const struct record *record)
{
    struct request request = *record->request;
    if (request.action != ACTION_CONNECT || starts_with(request.resolved, "unix:"))
        return;
    bool allowed = record->verdict == LOGGED_ALLOW;
    struct host host = host_of(&request);
    if (allowed && host.port < 0) /* the connection follows */
        return;
    struct record answered = *record;
    answered.request = &request;
    request.verdict.kind = allowed ? VERDICT_ALLOW : VERDICT_DENY;
    uint64_t key = hash_bytes(HASH_SEED + (uint64_t)host.port, host.name, strlen(host.name));
    rows_count(hosts, (struct row_keys){.target = key, .cause = allowed}, &answered);
}

void hosts_post(struct rows *hosts, struct board *board)
{
    for (size_t i = 0; i < hosts->count; i++) {
        struct row *row = &hosts->list[i];
        if (row->posted == row->count)
            continue;
        row->posted = row->count;
        struct host host = host_of(&row->request);
        struct json json = board_draft(board, "host");
        json_string(&json, "host", host.name);
        if (host.port < 0)
            json_string(&json, "port", NULL);
        else
            json_number(&json, "port", host.port);
        json_boolean(&json, "allowed", row->request.verdict.kind == VERDICT_ALLOW);
        json_count(&json, "count", row->posted);
        json_boolean(&json, "others", row->others);
        board_post(board, TOPIC_HOST, i + 1);
    }
}
