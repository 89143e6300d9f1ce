/* Verdicts on what only the gateway sees: HTTP requests, and where a secret may go. */
#pragma once

#include "policy/decide.h"
#include "policy/http.h"

/*
 * `request` is "METHOD URL". Where no `http` rule decides, the `connect` rules do; `by_address` is
 * the address rule that allowed the connection, or NULL.
 */
struct verdict decide_request(const struct policy *policy, const char *request,
                              const struct rule *by_address);

/* The first rule of ACTION_HTTP or ACTION_SECRET about this host, or NULL. */
const struct rule *rule_for_host(const struct policy *policy, enum action action, const char *name,
                                 int port);

bool port_has_http_rules(const struct policy *policy, int port);

/* The first `secret` rule for this variable, or NULL. With a host, only one for that host. */
const struct rule *secret_rule(const struct policy *policy, const char *variable, const char *name,
                               int port);

/* True if there is an `http` rule or a secret, so that the gateway must open some TLS. */
bool policy_intercepts(const struct policy *policy);

/* For a layer that has no gateway: each host with an `http` rule is closed altogether. */
void policy_close_http_hosts(struct policy *policy, struct arena *arena);
