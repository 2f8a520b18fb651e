/* The body of a notification, which the server sends as a reply with XID_WATCH. */
#pragma once

#include "protocol/wire.h"

typedef enum {
    WATCH_CREATED = 1,
    WATCH_DELETED = 2,
    WATCH_DATA_CHANGED = 3,
    WATCH_CHILDREN_CHANGED = 4,
} WatchEventType;

typedef struct {
    int32_t type;          /* a WatchEventType, or another number for an event of the session */
    int32_t session_state; /* 3 while it is connected */
    Bytes path;            /* borrowed */
} WatchEvent;

static inline void watch_event_put(Buffer *out, WatchEvent event)
{
    buffer_put_be32(out, event.type);
    buffer_put_be32(out, event.session_state);
    wire_put_string(out, event.path);
}

/* False if the body is malformed. */
static inline bool watch_event_decode(Bytes body, WatchEvent *event)
{
    Cursor cursor = {.rest = body};
    event->type = cursor_be32(&cursor);
    event->session_state = cursor_be32(&cursor);
    event->path = wire_take_string(&cursor);
    return !cursor.failed;
}
