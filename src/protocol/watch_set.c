#include "protocol/watch_set.h"

#include <stdlib.h>

#include "base/hash_map.h"

/* As in ZooKeeper's own client. */
enum { MAX_RENEWAL_BYTES = 128 << 10 };

/* In the order of a SetWatch's lists. */
typedef enum { ON_DATA, ON_EXISTS, ON_CHILDREN, PERSISTENT, RECURSIVE, WATCH_KIND_COUNT } WatchKind;

typedef struct WatchedPath {
    Buffer path;
    unsigned kinds;  /* one bit for each WatchKind */
    size_t requests; /* that ask for a watch here, and have no reply yet */
    struct WatchedPath *next_unused;
    UT_hash_handle hh;
} WatchedPath;

typedef struct {
    int64_t xid;
    WatchedPath *watched;
    WatchKind kind;
} WatchRequest;

struct WatchSet {
    WatchedPath *by_path;
    WatchedPath sentinel; /* always in the table, which would free its buckets when it is empty */
    WatchedPath *unused;
    WatchRequest *requests; /* those in [oldest, end) have no reply yet */
    size_t oldest, end, capacity;
};

WatchSet *watch_set_create(void)
{
    WatchSet *set = memory_zeroed(1, sizeof *set);
    HASH_ADD_KEYPTR(hh, set->by_path, "", 0, &set->sentinel);
    return set;
}

void watch_set_destroy(WatchSet *set)
{
    if (!set)
        return;
    watch_set_clear(set);
    HASH_CLEAR(hh, set->by_path);
    for (WatchedPath *watched = set->unused, *next; watched; watched = next) {
        next = watched->next_unused;
        buffer_free(&watched->path);
        free(watched);
    }
    free(set->requests);
    free(set);
}

static WatchedPath *find(const WatchSet *set, Bytes path)
{
    WatchedPath *watched;
    HASH_FIND(hh, set->by_path, path.data, path.size, watched);
    return watched;
}

static WatchedPath *find_or_add(WatchSet *set, Bytes path)
{
    WatchedPath *watched = find(set, path);
    if (watched)
        return watched;
    watched = set->unused ? set->unused : memory_zeroed(1, sizeof *watched);
    set->unused = watched->next_unused;
    watched->path.size = 0;
    buffer_append(&watched->path, path);
    HASH_ADD_KEYPTR(hh, set->by_path, watched->path.data, path.size, watched);
    return watched;
}

static void drop_if_unused(WatchSet *set, WatchedPath *watched)
{
    if (watched->kinds || watched->requests || watched == &set->sentinel)
        return;
    HASH_DELETE(hh, set->by_path, watched);
    watched->next_unused = set->unused;
    set->unused = watched;
}

/* ---- Requests, replies and events ---- */

static WatchKind kind_asked_for(Opcode opcode, const RequestBody *body)
{
    if (opcode == OP_ADD_WATCH)
        return body->watch_mode == WATCH_PERSISTENT_RECURSIVE ? RECURSIVE : PERSISTENT;
    if (operation_effect(opcode) == EFFECT_LIST)
        return ON_CHILDREN;
    return opcode == OP_EXISTS ? ON_EXISTS : ON_DATA;
}

static WatchRequest *add_request(WatchSet *set)
{
    if (set->oldest && 2 * set->oldest >= set->end) {
        set->end -= set->oldest;
        memmove(set->requests, set->requests + set->oldest, set->end * sizeof *set->requests);
        set->oldest = 0;
    }
    set->requests = memory_grow(set->requests, &set->capacity, set->end + 1, sizeof *set->requests);
    return &set->requests[set->end++];
}

bool watch_set_note_request(WatchSet *set, int64_t xid, Opcode opcode, Bytes body)
{
    if (!(operation_of(opcode)->request & ARG_WATCH) && opcode != OP_ADD_WATCH)
        return false;
    RequestBody fields = request_take(&(Cursor){.rest = body}, opcode);
    if ((!fields.watch && opcode != OP_ADD_WATCH) || fields.path.size == 0)
        return false;
    WatchedPath *watched = find_or_add(set, fields.path);
    watched->requests++;
    *add_request(set) = (WatchRequest){xid, watched, kind_asked_for(opcode, &fields)};
    return true;
}

void watch_set_note_reply(WatchSet *set, int64_t xid, int32_t code)
{
    size_t index = set->oldest;
    while (set->requests[index].xid != xid)
        index++;
    assert(index < set->end);
    WatchRequest request = set->requests[index];
    set->requests[index] = set->requests[set->oldest++];
    if (code == ZOK)
        request.watched->kinds |= 1U << (request.kind == ON_EXISTS ? ON_DATA : request.kind);
    else if (code == ZNONODE && request.kind == ON_EXISTS)
        request.watched->kinds |= 1U << ON_EXISTS;
    request.watched->requests--;
    drop_if_unused(set, request.watched);
}

void watch_set_forget_requests(WatchSet *set)
{
    while (set->oldest < set->end)
        watch_set_note_reply(set, set->requests[set->oldest].xid, ZCONNECTIONLOSS);
}

void watch_set_note_event(WatchSet *set, Bytes body)
{
    WatchEvent event;
    WatchedPath *watched = watch_event_decode(body, &event) ? find(set, event.path) : NULL;
    if (!watched)
        return;
    if (event.type == WATCH_CREATED || event.type == WATCH_DATA_CHANGED ||
        event.type == WATCH_DELETED)
        watched->kinds &= ~(1U << ON_DATA | 1U << ON_EXISTS);
    if (event.type == WATCH_CHILDREN_CHANGED || event.type == WATCH_DELETED)
        watched->kinds &= ~(1U << ON_CHILDREN);
    drop_if_unused(set, watched);
}

void watch_set_clear(WatchSet *set)
{
    watch_set_forget_requests(set);
    for (WatchedPath *watched = set->sentinel.hh.next, *next; watched; watched = next) {
        next = watched->hh.next;
        watched->kinds = 0;
        drop_if_unused(set, watched);
    }
}

/* ---- Renewal ---- */

typedef struct {
    Buffer paths[WATCH_KIND_COUNT];
    uint32_t counts[WATCH_KIND_COUNT];
    size_t bytes;
} Renewal;

static void add_to_renewal(Renewal *renewal, const WatchedPath *watched)
{
    for (WatchKind kind = 0; kind < WATCH_KIND_COUNT; kind++) {
        if (watched->kinds >> kind & 1) {
            wire_put_string(&renewal->paths[kind], buffer_bytes(&watched->path));
            renewal->counts[kind]++;
            renewal->bytes += wire_size_string(watched->path);
        }
    }
}

static WireList list_of(const Renewal *renewal, WatchKind kind)
{
    return (WireList){renewal->counts[kind], buffer_bytes(&renewal->paths[kind])};
}

void watch_set_renew(const WatchSet *set, int64_t last_zxid,
                     void (*send)(void *context, Opcode opcode, const RequestBody *body),
                     void *context)
{
    for (const WatchedPath *watched = set->sentinel.hh.next; watched;) {
        Renewal renewal = {0};
        for (; watched && renewal.bytes < MAX_RENEWAL_BYTES; watched = watched->hh.next)
            add_to_renewal(&renewal, watched);
        RequestBody body = {.last_zxid = last_zxid,
                            .data_watches = list_of(&renewal, ON_DATA),
                            .exists_watches = list_of(&renewal, ON_EXISTS),
                            .child_watches = list_of(&renewal, ON_CHILDREN),
                            .persistent_watches = list_of(&renewal, PERSISTENT),
                            .recursive_watches = list_of(&renewal, RECURSIVE)};
        bool has_persistent = renewal.counts[PERSISTENT] || renewal.counts[RECURSIVE];
        send(context, has_persistent ? OP_SET_WATCHES2 : OP_SET_WATCHES, &body);
        for (WatchKind kind = 0; kind < WATCH_KIND_COUNT; kind++)
            buffer_free(&renewal.paths[kind]);
    }
}
