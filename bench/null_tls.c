#include "null_tls.h"

#include <openssl/err.h>
#include <stdlib.h>

static _Noreturn void die(const char *what)
{
    fprintf(stderr, "cannot set up TLS: %s\n", what);
    ERR_print_errors_fp(stderr);
    exit(1);
}

SSL_CTX *tls_load(const char *pem_file)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context || SSL_CTX_use_certificate_chain_file(context, pem_file) != 1 ||
        SSL_CTX_use_PrivateKey_file(context, pem_file, SSL_FILETYPE_PEM) != 1)
        die(pem_file);
    return context;
}

SSL *tls_accept(SSL_CTX *context)
{
    SSL *tls = SSL_new(context);
    BIO *in = BIO_new(BIO_s_mem()), *out = BIO_new(BIO_s_mem());
    if (!tls || !in || !out)
        die("out of memory");
    SSL_set_bio(tls, in, out);
    SSL_set_accept_state(tls);
    return tls;
}

TlsStatus tls_decrypt(SSL *tls, Bytes wire, Buffer *plain)
{
    ERR_clear_error(); /* another connection's fault would be taken for this one's */
    size_t size;
    if (!BIO_write_ex(SSL_get_rbio(tls), wire.data, wire.size, &size))
        return TLS_FAULT;
    while (SSL_read_ex(tls, buffer_reserve(plain, SSL3_RT_MAX_PLAIN_LENGTH),
                       SSL3_RT_MAX_PLAIN_LENGTH, &size))
        plain->size += size;
    int reason = SSL_get_error(tls, 0);
    if (reason == SSL_ERROR_WANT_READ)
        return TLS_OPEN;
    return reason == SSL_ERROR_ZERO_RETURN ? TLS_ENDED : TLS_FAULT;
}

bool tls_encrypt(SSL *tls, Bytes plain, bool is_last, Buffer *wire)
{
    size_t size;
    if (plain.size && !SSL_write_ex(tls, plain.data, plain.size, &size))
        return false;
    if (is_last)
        SSL_shutdown(tls);
    BIO *out = SSL_get_wbio(tls);
    size_t pending = BIO_ctrl_pending(out);
    return !pending || BIO_read_ex(out, buffer_extend(wire, pending), pending, &size);
}
