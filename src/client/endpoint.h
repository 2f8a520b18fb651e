/* The `connections` section, or ClickHouse's `zookeeper` block: which servers to use, and how. */
#pragma once

#include <netdb.h>
#include <openssl/types.h>

#include "client/sasl.h"
#include "config/defaults.h"
#include "config/tree.h"
#include "protocol/dialect.h"
#include "protocol/wire_mode.h"

enum { MAX_ENDPOINTS = 1024, MAX_SESSIONS = 1000000 };

/* Strings belong to the config. */
typedef struct {
    size_t index;      /* in its list */
    const char *label; /* "host:port", for people */
    const char *host;  /* without brackets */
    uint16_t port;
    size_t sessions;
    int32_t session_timeout_ms, operation_timeout_ms, connection_timeout_ms;
    WireMode mode;
    const char *identity; /* "user:password", a secret; NULL for none */
    SaslSettings sasl;
    Bytes chroot; /* the list's */
    bool secure;
    SSL_CTX *tls;              /* if secure; the list's */
    const char *mode_names[7]; /* what is on of the above, for reports; ends with NULL */

    /* Learnt before the sessions open. */
    struct addrinfo *addresses;    /* NULL if its name could not be resolved */
    const char *required_marker;   /* if set, a session is ready only once it has seen this node */
    char server_version[80];       /* the server's own words; empty if it did not tell */
    Dialect dialect_without_flags; /* for when it has no /keeper nodes to say more */
} Endpoint;

/* Entries of the config that differ only in `sessions` are one endpoint. */
typedef struct {
    Endpoint *items;
    size_t count, capacity;
    size_t total_sessions;
    bool has_given_sessions; /* the config says how many */
    SSL_CTX *tls;
    Bytes chroot;         /* empty for none; otherwise with a first slash and no last one */
    bool allows_down;     /* the run starts although some do not answer */
    bool pins_sessions;   /* `reconnect: same` */
    bool are_one_service; /* this has been checked */
} EndpointList;

extern const ConfigDefault ENDPOINT_DEFAULTS[];

/*
 * Puts the comma-separated hosts of -h in place of the config's endpoints. Defaults stay, and so
 * does `chroot` unless the hosts end with one. `flag` must outlive the config. Returns the new
 * node.
 */
ConfigNode *endpoints_override(Config *config, const char *hosts, const char *flag);

/* Before the config is read: whether any of its keys or hosts holds a chroot. */
bool endpoints_name_chroot(const Config *config);

/* Gives every endpoint that many sessions, whatever the config says. Returns a node that tells. */
ConfigNode *endpoints_override_sessions(Config *config, const char *count, const char *flag);

/* Faults go to the config. The caller frees `list` in any case. */
void endpoints_read(Config *config, EndpointList *list);

/* Separate from reading, so that faults in the file are reported before a forgotten --hosts. */
void endpoints_require_some(Config *config, const EndpointList *list);

/* After all readers. With a misspelt or misplaced chroot, the run would wipe nodes outside it. */
void endpoints_refuse_stray_chroot(Config *config, const EndpointList *list);

/* Spreads that many sessions evenly, in place of the config's. Each endpoint gets one at least. */
void endpoints_spread_sessions(EndpointList *list, size_t session_count);

/* Whether any is on this machine; see address_is_this_machine. */
bool endpoints_share_this_machine(const EndpointList *list);

/* The first few, and their chroot. It is not yet safe to print. */
void endpoints_describe(const EndpointList *list, Buffer *out);

void endpoints_free(EndpointList *list);

/* Looks up the host name, once for the whole run. */
bool endpoint_resolve(Endpoint *endpoint, Error *error);

/* Whether a session would have the same rights on both. */
bool endpoints_share_identity(const Endpoint *a, const Endpoint *b);
