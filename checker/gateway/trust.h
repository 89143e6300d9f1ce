/* The certificates that the gateway trusts, and the files that make the command trust it. */
#pragma once

#include <openssl/x509.h>
#include <stdbool.h>

#include "gateway/bytes.h"

/* The text of SSL_CERT_FILE, or of the system's store. These are false after saying why. */
bool trust_read_roots(struct bytes *roots);

/* Makes the directory. The files hold `own`, the roots, and what the variables named before. */
bool trust_write_files(const char *directory, const struct bytes *roots, X509 *own);
