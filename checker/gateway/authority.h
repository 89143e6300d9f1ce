/* The gateway's two TLS roles, and the run's own certificate authority, whose key is never stored.
 */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

#include "gateway/bytes.h"
#include "policy/address.h"

/*
 * With a `trust_directory`, makes the authority and writes the command's trust files there. With
 * "", it can only read names. NULL after saying why.
 */
struct authority *authority_new(const char *trust_directory);

/* Slow, and needs no file: best done while the command starts. */
void authority_load_roots(struct authority *authority);

/* Reads from memory, and stops after the ClientHello with its server name, or "", in `name`. */
SSL *authority_new_server(struct authority *authority, int socket, char name[HOST_NAME_SIZE + 1]);

/* Lets that handshake go on, on the socket, as `host`. */
bool authority_resume(struct authority *authority, SSL *tls, const char *host);

/* Its handshake fails unless the server proves to be `host`. */
SSL *authority_new_client(struct authority *authority, int socket, const char *host);
