/*
 * Tells apart the sessions of one host that got the same id from different services.
 *
 * A session's xids rise with time, also when it moves to another member. So two servers belong to
 * different services if an xid was sent to both, or if one got a higher xid before the other got a
 * lower one.
 */
#pragma once

#include "base/arena.h"
#include "requestlog/row.h"

/* A hash of a server's address and port. */
typedef uint32_t ServerId;
enum { UNKNOWN_SERVER = 0 };

/* The same for an address as text and as bytes. */
ServerId server_id_of(const LogRow *row);

/* A zeroed Services is empty. Its memory follows the sessions. */
typedef struct {
    struct SessionServers *sessions;
    Arena arena;
    bool are_several; /* some id names more than one session */
} Services;

/* The requests that have one host and session id must come in the order of their xids. */
void services_add_request(Services *services, const LogRow *request, ServerId server);

/* Once all requests are added: 0 for the first session of that host and id, 1 for the next. */
int64_t services_find_index(const Services *services, const LogRow *request, ServerId server);

void services_free(Services *services);
