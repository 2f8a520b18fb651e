#include "client/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "config/lookup.h"

enum { READ_AHEAD_BYTES = 32 << 10 };

/* The first of the thread's OpenSSL errors, all of which it clears. */
static const char *take_openssl_error(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "unknown error";
}

/* ---- Settings ---- */

/* Each reader below takes a NULL context, to check and mark its keys without loading anything. */

/* The config remembers the file, so that no output replaces it. */
static const char *read_file_name(ConfigNode *node)
{
    const char *path = config_string(node, "");
    if (node)
        config_add_file(node->config, path);
    return path;
}

static void read_trust(SSL_CTX *context, ConfigNode *client)
{
    ConfigNode *authority = config_child(client, "caConfig");
    const char *path = read_file_name(authority);
    bool trusts_system = config_boolean(config_child(client, "loadDefaultCAFile"), path[0] == '\0');
    if (!context)
        return;
    if (trusts_system)
        SSL_CTX_set_default_verify_paths(context);
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (path[0] && !(is_folder ? SSL_CTX_load_verify_dir(context, path)
                               : SSL_CTX_load_verify_file(context, path)))
        config_reject(authority, "cannot load PEM certificates from %s: %s", path,
                      take_openssl_error());
}

static void read_verification(SSL_CTX *context, ConfigNode *client)
{
    ConfigNode *node = config_child(client, "verificationMode");
    const char *mode = config_string(node, "strict");
    bool verifies = strcasecmp(mode, "none") != 0;
    if (verifies && strcasecmp(mode, "relaxed") != 0 && strcasecmp(mode, "strict") != 0 &&
        strcasecmp(mode, "once") != 0)
        config_reject(node, "expected none, relaxed, strict or once, got '%.60s'", mode);
    if (context)
        SSL_CTX_set_verify(context, verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);

    /* ClickHouse's two other ways to weaken the checks only get a warning. */
    ConfigNode *handler = config_child(config_section(client, "invalidCertificateHandler"), "name");
    ConfigNode *extended = config_child(client, "extendedVerification");
    ConfigNode *weakening = config_boolean(extended, true) ? NULL : extended;
    if (strcasecmp(config_string(handler, ""), "AcceptCertificateHandler") == 0)
        weakening = handler;
    if (weakening && verifies && context)
        config_warn(weakening, "has no effect; only 'verificationMode: none' turns the checks off");
}

static void read_client_certificate(SSL_CTX *context, ConfigNode *client)
{
    ConfigNode *certificate = config_child(client, "certificateFile"),
               *key = config_child(client, "privateKeyFile");
    ConfigNode *handler = config_section(client, "privateKeyPassphraseHandler");
    config_string(config_child(handler, "name"), NULL);
    ConfigNode *password = config_child(config_section(handler, "options"), "password");
    /* Either file may hold both parts. */
    certificate = certificate ? certificate : key;
    key = key ? key : certificate;
    const char *certificate_path = read_file_name(certificate), *key_path = read_file_name(key);
    const uint8_t *passphrase = config_bytes(password).data;
    if (!context || certificate_path[0] == '\0')
        return;
    /* Even an empty passphrase keeps OpenSSL from prompting for one. */
    SSL_CTX_set_default_passwd_cb_userdata(context, (void *)passphrase);
    if (!SSL_CTX_use_certificate_chain_file(context, certificate_path))
        config_reject(certificate, "cannot load a PEM certificate from %s: %s", certificate_path,
                      take_openssl_error());
    else if (!SSL_CTX_use_PrivateKey_file(context, key_path, SSL_FILETYPE_PEM) ||
             !SSL_CTX_check_private_key(context))
        config_reject(key,
                      "cannot load that certificate's PEM key from %s: %s; an encrypted key needs "
                      "privateKeyPassphraseHandler.options.password",
                      key_path, take_openssl_error());
}

static void read_protocols(SSL_CTX *context, ConfigNode *client)
{
    static const struct {
        const char *name;
        uint64_t option;
    } PROTOCOLS[] = {{"sslv2", 0},
                     {"sslv3", SSL_OP_NO_SSLv3},
                     {"tlsv1", SSL_OP_NO_TLSv1},
                     {"tlsv1_1", SSL_OP_NO_TLSv1_1},
                     {"tlsv1_2", SSL_OP_NO_TLSv1_2},
                     {"tlsv1_3", SSL_OP_NO_TLSv1_3}};
    CONFIG_EACH_NAMED (node, client, "disableProtocols") {
        for (Bytes rest = bytes_of(config_string(node, "")); rest.size;) {
            const char *name = arena_copy(&node->config->arena, text_trim(text_split(&rest, ',')));
            size_t i = 0;
            while (i < COUNT_OF(PROTOCOLS) && strcasecmp(name, PROTOCOLS[i].name) != 0)
                i++;
            if (i == COUNT_OF(PROTOCOLS)) {
                config_reject(node,
                              "expected names such as tlsv1_1 or tlsv1_2, with commas, got '%.60s'",
                              name);
                break;
            }
            if (context)
                SSL_CTX_set_options(context, PROTOCOLS[i].option);
        }
    }
    ConfigNode *ciphers = config_child(client, "cipherList");
    const char *list = config_string(ciphers, "");
    if (context && list[0] && !SSL_CTX_set_cipher_list(context, list))
        config_reject(ciphers, "cannot use these ciphers: %s", take_openssl_error());
}

SSL_CTX *tls_context_read(Config *config, bool is_needed)
{
    ConfigNode *client = config_section(config_section(config->root, "openSSL"), "client");
    SSL_CTX *context = is_needed ? memory_require(SSL_CTX_new(TLS_client_method())) : NULL;
    if (context) {
        SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
        SSL_CTX_set_mode(context,
                         SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
        /* One system call then fetches many records, not half of one. */
        SSL_CTX_set_read_ahead(context, 1);
        SSL_CTX_set_default_read_buffer_len(context, READ_AHEAD_BYTES);
    }
    read_trust(context, client);
    read_verification(context, client);
    read_client_certificate(context, client);
    read_protocols(context, client);
    return context;
}

/* ---- Connections ---- */

SSL *tls_start(SSL_CTX *context, int fd, const char *host)
{
    SSL *tls = memory_require(SSL_new(context));
    SSL_set_connect_state(tls);
    /* SNI takes only names. */
    bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host);
    if (!SSL_set_fd(tls, fd) ||
        (!is_address && (!SSL_set1_host(tls, host) || !SSL_set_tlsext_host_name(tls, host))))
        memory_require(NULL);
    ERR_clear_error();
    return tls;
}

TlsStall tls_stall(SSL *tls, int result, Error *error)
{
    int system_code = errno;
    switch (SSL_get_error(tls, result)) {
    case SSL_ERROR_WANT_READ:
        return TLS_WANTS_READ;
    case SSL_ERROR_WANT_WRITE:
        return TLS_WANTS_WRITE;
    case SSL_ERROR_ZERO_RETURN:
        return TLS_CLOSED;
    case SSL_ERROR_SYSCALL:
        ERR_clear_error();
        error_set(error, "%s", strerror(system_code));
        return system_code == 0 || system_code == ECONNRESET || system_code == EPIPE ? TLS_CLOSED
                                                                                     : TLS_FAILED;
    default:
        break;
    }
    const char *reason = take_openssl_error();
    long verdict = SSL_get_verify_result(tls);
    if (verdict != X509_V_OK && SSL_get_verify_mode(tls) != SSL_VERIFY_NONE)
        error_set(
            error,
            "TLS cannot verify the server's certificate: %s; use a host name that it lists, and "
            "put its CA in openSSL.client.caConfig",
            X509_verify_cert_error_string(verdict));
    else if (strstr(reason, "certificate"))
        error_set(error,
                  "TLS failed: %s; the server wants a client certificate that it trusts "
                  "(openSSL.client.certificateFile)",
                  reason);
    else
        error_set(error, "TLS failed: %s", reason);
    return TLS_FAILED;
}
