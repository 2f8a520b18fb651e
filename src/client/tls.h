/* TLS by OpenSSL: the `openSSL.client` settings, and one non-blocking connection. */
#pragma once

#include <openssl/ssl.h>

#include "config/tree.h"

/*
 * Reads the settings, and with `is_needed` also loads the files that they name. Faults go to the
 * config. The caller frees the context, which is NULL if it is not needed.
 */
SSL_CTX *tls_context_read(Config *config, bool is_needed);

/* A client on a connected socket, which expects the certificate to name `host`. */
SSL *tls_start(SSL_CTX *context, int fd, const char *host);

typedef enum { TLS_WANTS_READ, TLS_WANTS_WRITE, TLS_CLOSED, TLS_FAILED } TlsStall;

/* Why the call that returned `result` made no progress. Sets `error` with TLS_FAILED. */
TlsStall tls_stall(SSL *tls, int result, Error *error);
