/* The `connections` section: which servers to use, and how. */
#pragma once

#include <netdb.h>
#include <openssl/types.h>

#include "config/tree.h"
#include "protocol/dialect.h"
#include "protocol/wire_mode.h"

enum { MAX_ENDPOINTS = 1024, MAX_SESSIONS = 1000000 };

/* Strings belong to the config. */
typedef struct {
    const char *label; /* "host:port", for people */
    const char *host;  /* without brackets */
    uint16_t port;
    size_t sessions;
    int32_t session_timeout_ms, operation_timeout_ms, connection_timeout_ms;
    WireMode mode;
    const char *identity; /* "user:password", a secret; NULL for none */
    bool secure;
    SSL_CTX *tls;              /* if secure; the list's */
    const char *mode_names[6]; /* what is on of the above, for reports; ends with NULL */

    /* Learnt before the sessions open. */
    struct addrinfo *addresses;
    char server_version[80];       /* the server's own words; empty if it did not tell */
    Dialect dialect_without_flags; /* for when it has no /keeper nodes to say more */
} Endpoint;

/* Entries of the config that differ only in `sessions` are one endpoint. */
typedef struct {
    Endpoint *items;
    size_t count, capacity;
    size_t total_sessions;
    SSL_CTX *tls;
} EndpointList;

/* Puts the comma-separated hosts of -h in place of the config's endpoints. Defaults stay. */
void endpoints_override(Config *config, const char *hosts);

/* Faults go to the config. The caller frees `list` in any case. */
void endpoints_read(Config *config, EndpointList *list);

/* Separate from reading, so that faults in the file are reported before a forgotten --hosts. */
void endpoints_require_some(Config *config, const EndpointList *list);

void endpoints_free(EndpointList *list);

/* Looks up every host name, once for the whole run. */
bool endpoints_resolve(EndpointList *list, Error *error);
