/* The null server's TLS. It works on memory alone, so it never blocks and sockets stay plain. */
#pragma once

#include <openssl/ssl.h>

#include "base/buffer.h"

typedef enum { TLS_OPEN, TLS_ENDED, TLS_FAULT } TlsStatus;

/* The file holds a private key and its certificate chain. These two exit on failure. */
SSL_CTX *tls_load(const char *pem_file);
SSL *tls_accept(SSL_CTX *context);

TlsStatus tls_decrypt(SSL *tls, Bytes wire, Buffer *plain);

/* Also appends what the handshake has to say, so call it after every tls_decrypt. */
bool tls_encrypt(SSL *tls, Bytes plain, bool is_last, Buffer *wire);
