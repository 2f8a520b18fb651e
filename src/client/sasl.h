/* One SASL exchange, through Cyrus SASL. It makes and takes tokens, and the caller carries them. */
#pragma once

#include "base/buffer.h"
#include "config/tree.h"

/* Strings belong to the config. A zeroed one means no SASL. */
typedef struct {
    const char *mechanism; /* "DIGEST-MD5" or "GSSAPI" */
    const char *service;
    const char *user, *password; /* for DIGEST-MD5; the password is a secret */
} SaslSettings;

/* Reads a `sasl` section, which may be NULL. Faults go to its config. */
SaslSettings sasl_settings_read(ConfigNode *section, SaslSettings fallback);
bool sasl_settings_are_equal(const SaslSettings *a, const SaslSettings *b);

typedef struct SaslExchange SaslExchange;

typedef enum { EXCHANGE_SENDS, EXCHANGE_DONE, EXCHANGE_FAILED } ExchangeStatus;

/* The settings and the host must outlive it. Any thread may have exchanges of its own. */
SaslExchange *sasl_exchange_create(const SaslSettings *settings, const char *host);

/* Takes NULL too. */
void sasl_exchange_destroy(SaslExchange *exchange);

/*
 * Takes the server's last token, which is empty at first. With EXCHANGE_SENDS, `token` goes to the
 * server; it is valid until the next call. Kerberos may block here while it asks for a ticket.
 */
ExchangeStatus sasl_exchange_step(SaslExchange *exchange, Bytes received, Bytes *token,
                                  Error *error);

/* Words for a server that has refused the exchange. */
void sasl_explain_refusal(const SaslSettings *settings, const char *host, Error *error);
