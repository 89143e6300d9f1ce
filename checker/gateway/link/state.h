/* What the parts of the supervisor's side share. */
#pragma once

#include <pthread.h>

#include "gateway/link/gateway.h"
#include "gateway/link/protocol.h"
#include "util/parking.h"

struct gateway {
    const struct supervisor *supervisor;
    const char *program;
    const char *secrets[MOST_SECRETS]; /* NAME=STAND-IN */
    size_t secret_count;
    struct proxy_address proxy;
    struct socket_address proxy_address; /* of length 0 without a proxy */

    pthread_mutex_t lock; /* for the next two */
    int control;          /* 0 until the gateway is started, and negative if that failed */
    struct diverted_socket *diverted; /* by loopback port */
    atomic_int conversations;
    struct parking parking;
};

/* One diverted connection, as the supervisor judged it. */
struct conversation {
    struct gateway *gateway;
    struct gateway_job job;
    struct endpoint endpoint;
    const struct rule *by_address; /* a rule that allows it under any name, or NULL */
    bool intercepted;              /* a host at this address has `http` or `secret` rules */
    pid_t pid;
    char program[256];
    int channel;
    bool tls;
    char allowed_name[HOST_NAME_SIZE]; /* the last one */
};

/* Starts the gateway if need be. False if it is not running. */
bool gateway_is_up(struct gateway *gateway);
bool gateway_send_job(struct gateway *gateway, const struct gateway_job *job,
                      const int descriptors[JOB_DESCRIPTORS]);

/* Fills in `secrets`, and gives the command its stand-ins and trust. False after saying why. */
bool prepare_environment(struct gateway *gateway, struct startup *startup);

/* A name of this address that has `http` or `secret` rules goes to `name`. False if none has. */
bool find_intercepted_name(const struct policy *policy, const struct endpoint *endpoint,
                           char name[HOST_NAME_SIZE]);

/* Answers the gateway's queries until they pause. False once it has closed the channel. */
bool converse(struct conversation *conversation);
