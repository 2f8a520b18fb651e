#include "requestlog/services.h"

#include <arpa/inet.h>

#include "base/clock.h"
#include "base/hash_map.h"

/* For one host and session id. Requests to any further server count as the first session's. */
enum { MAX_SERVERS = 32 };

typedef struct Server {
    ServerId id;
    uint32_t conflicts; /* a bit for each server of another service, by its place in the list */
    int64_t last_xid, latest_us;
    struct Server *next;
} Server;

typedef struct SessionServers {
    SessionKey key;
    Server *first;
    UT_hash_handle hh;
} SessionServers;

ServerId server_id_of(const LogRow *row)
{
    if (!row_has(row, COLUMN_ADDRESS) && !row_has(row, COLUMN_PORT))
        return UNKNOWN_SERVER;
    /* Zeroes pad it, as a binary column may have lost those at its end. */
    char text[INET6_ADDRSTRLEN] = "", parsed[INET6_ADDRSTRLEN] = "";
    if (row->address.size)
        memcpy(text, row->address.data,
               row->address.size < sizeof text ? row->address.size : sizeof text - 1);
    const char *address = inet_pton(AF_INET6, text, parsed) == 1 ? parsed : text;
    return (ServerId)XXH3_64bits_withSeed(address, sizeof text, (uint64_t)row->port) | 1;
}

static SessionServers *find_session(const Services *services, SessionKey key)
{
    SessionServers *session;
    HASH_FIND(hh, services->sessions, &key, sizeof key, session);
    return session;
}

/* NULL if the list is full. */
static Server *intern_server(Services *services, SessionServers *session, ServerId id,
                             unsigned *place)
{
    Server **link = &session->first;
    for (*place = 0; *link && (*link)->id != id; ++*place)
        link = &(*link)->next;
    if (!*link && *place < MAX_SERVERS) {
        *link = arena_alloc(&services->arena, sizeof **link);
        **link = (Server){.id = id, .latest_us = INT64_MIN};
    }
    return *link;
}

void services_add_request(Services *services, const LogRow *request, ServerId server)
{
    if (server == UNKNOWN_SERVER)
        return;
    SessionKey key = row_session_key(request);
    SessionServers *session = find_session(services, key);
    if (!session) {
        session = arena_alloc(&services->arena, sizeof *session);
        session->key = key;
        HASH_ADD(hh, services->sessions, key, sizeof key, session);
    }
    unsigned own_place, place = 0;
    Server *own = intern_server(services, session, server, &own_place);
    if (!own)
        return;
    for (Server *other = session->first; other; other = other->next, place++) {
        if (other != own &&
            (other->last_xid == request->xid || other->latest_us > request->request_time_us)) {
            own->conflicts |= 1U << place;
            other->conflicts |= 1U << own_place;
            services->are_several = true;
        }
    }
    own->last_xid = request->xid;
    own->latest_us = clock_later(own->latest_us, request->request_time_us);
}

/* Each server joins the first service that has none in conflict with it. */
int64_t services_find_index(const Services *services, const LogRow *request, ServerId server)
{
    const SessionServers *session =
        services->are_several ? find_session(services, row_session_key(request)) : NULL;
    uint32_t members[MAX_SERVERS] = {0};
    unsigned place = 0;
    for (const Server *each = session ? session->first : NULL; each; each = each->next, place++) {
        int64_t index = 0;
        while (members[index] & each->conflicts)
            index++;
        if (each->id == server)
            return index;
        members[index] |= 1U << place;
    }
    return 0;
}

void services_free(Services *services)
{
    HASH_CLEAR(hh, services->sessions);
    arena_free(&services->arena);
}
