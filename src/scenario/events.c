#include "scenario/events.h"

#include <stdlib.h>

typedef struct {
    ScriptWorker *worker;
    unsigned kinds;
} Watcher;

typedef struct WatchedNode {
    Watcher *watchers;
    size_t count, capacity;
    size_t charged_bytes;
    UT_hash_handle hh;
    uint8_t path[];
} WatchedNode;

enum { MAX_IDLE_QUEUE_BYTES = 4096 };

/* ---- Queues ---- */

static size_t cost_of_event(Bytes path)
{
    return path.size + 2;
}

/* A worker gets an event once, however many of its watches have fired. */
static void enqueue(ScriptWorker *worker, WatchEvent event)
{
    Buffer *events = &worker->events;
    bool is_between_setup_and_check = worker->number == 0 && !worker->is_running;
    if (worker->last_event == worker->interpreter->events_heard || is_between_setup_and_check)
        return;
    worker->last_event = worker->interpreter->events_heard;
    pinned_worker_wake(&worker->pinned);
    if (worker->event_count == MAX_QUEUED_EVENTS ||
        !sandbox_charge(&worker->interpreter->sandbox, cost_of_event(event.path))) {
        worker->has_too_many_events = true;
        return;
    }
    if (worker->event_count == 0 && events->size > MAX_IDLE_QUEUE_BYTES) {
        buffer_free(events);
        worker->events_taken_bytes = 0;
    } else if (2 * worker->events_taken_bytes > events->size) {
        buffer_drop_front(events, worker->events_taken_bytes);
        worker->events_taken_bytes = 0;
    }
    buffer_put_u8(events, (uint8_t)event.type);
    buffer_put_sized(events, event.path);
    worker->event_count++;
}

bool events_take(ScriptWorker *worker, WatchEvent *event)
{
    if (worker->event_count == 0)
        return false;
    Cursor cursor = {.rest =
                         bytes_after(buffer_bytes(&worker->events), worker->events_taken_bytes)};
    event->type = cursor_u8(&cursor);
    event->path = cursor_sized(&cursor);
    worker->events_taken_bytes = worker->events.size - cursor.rest.size;
    worker->event_count--;
    sandbox_refund(&worker->interpreter->sandbox, cost_of_event(event->path));
    return true;
}

void events_forget_queue(ScriptWorker *worker)
{
    for (WatchEvent event; events_take(worker, &event);)
        continue;
}

/* ---- Watches ---- */

static WatchedNode *find(const ScriptSession *session, Bytes path)
{
    WatchedNode *node;
    HASH_FIND(hh, session->watched, path.data, path.size, node);
    return node;
}

static void drop(ScriptSession *session, WatchedNode *node)
{
    sandbox_refund(&session->interpreter->sandbox, node->charged_bytes);
    HASH_DELETE(hh, session->watched, node);
    free(node->watchers);
    free(node);
}

bool events_note_watch(ScriptWorker *worker, Bytes path, unsigned kind)
{
    ScriptSession *session = worker->session;
    session->has_recursive_watch |= kind == ON_SUBTREE;
    WatchedNode *node = find(session, path);
    if (!node) {
        /* A resumed session sets its watches again, and so has a copy of each path. */
        size_t cost = 2 * (sizeof *node + path.size) + session->worker_count * sizeof(Watcher);
        if (!sandbox_charge(&session->interpreter->sandbox, cost))
            return false;
        node = memory_zeroed(1, sizeof *node + path.size);
        node->charged_bytes = cost;
        memcpy(node->path, path.data, path.size);
        HASH_ADD_KEYPTR(hh, session->watched, node->path, path.size, node);
    }
    size_t index = 0;
    while (index < node->count && node->watchers[index].worker != worker)
        index++;
    if (index == node->count) {
        node->watchers = memory_grow(node->watchers, &node->capacity, index + 1, sizeof(Watcher));
        node->watchers[node->count++] = (Watcher){worker, 0};
    }
    node->watchers[index].kinds |= kind;
    return true;
}

void events_forget_watches(ScriptSession *session)
{
    WatchedNode *node, *next;
    HASH_ITER (hh, session->watched, node, next)
        drop(session, node); // NOLINT(clang-analyzer-unix.Malloc)
}

static void notify(ScriptSession *session, Bytes watched_path, unsigned kinds, WatchEvent event)
{
    WatchedNode *node = find(session, watched_path);
    if (!node)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < node->count; i++) {
        Watcher watcher = node->watchers[i];
        if (watcher.kinds & kinds)
            enqueue(watcher.worker, event);
        watcher.kinds &= ~(kinds & (ON_DATA | ON_CHILDREN));
        if (watcher.kinds)
            node->watchers[kept++] = watcher;
    }
    node->count = kept;
    if (kept == 0)
        drop(session, node);
}

static void on_event(WatchListener *listener, Bytes body)
{
    static const unsigned FIRED[] = {[WATCH_CREATED] = ON_DATA | ON_ALL_CHANGES | ON_SUBTREE,
                                     [WATCH_DELETED] =
                                         ON_DATA | ON_CHILDREN | ON_ALL_CHANGES | ON_SUBTREE,
                                     [WATCH_DATA_CHANGED] = ON_DATA | ON_ALL_CHANGES | ON_SUBTREE,
                                     [WATCH_CHILDREN_CHANGED] = ON_CHILDREN | ON_ALL_CHANGES};
    ScriptSession *session = CONTAINER_OF(listener, ScriptSession, listener);
    WatchEvent event;
    if (!watch_event_decode(body, &event) || event.type < WATCH_CREATED ||
        event.type > WATCH_CHILDREN_CHANGED || !bytes_start_with(event.path, bytes_of("/")))
        return;
    session->interpreter->events_heard++;
    notify(session, event.path, FIRED[event.type], event);
    for (Bytes above = event.path; session->has_recursive_watch && above.size > 1;) {
        above = path_parent(above);
        notify(session, above, FIRED[event.type] & ON_SUBTREE, event);
    }
}

void events_listen(ScriptSession *session)
{
    session->listener.on_event = on_event;
    session->session->listener = &session->listener;
}
