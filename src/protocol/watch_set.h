/*
 * The watches that a session holds. They belong to its connection, so a resumed session sets them
 * again. Paths are as the server knows them. Watches inside a multi are left out: only Keeper has
 * those, and it resumes no session.
 */
#pragma once

#include "protocol/request.h"
#include "protocol/watch_event.h"

typedef struct WatchSet WatchSet;

WatchSet *watch_set_create(void);

/* Takes NULL too. */
void watch_set_destroy(WatchSet *set);

/* True if the request asks for a watch; its reply must then be noted too. */
bool watch_set_note_request(WatchSet *set, int64_t xid, Opcode opcode, Bytes body);
void watch_set_note_reply(WatchSet *set, int64_t xid, int32_t code);

/* The connection is gone, and no more replies will come. */
void watch_set_forget_requests(WatchSet *set);

void watch_set_note_event(WatchSet *set, Bytes body);

/* The session has ended, and with it all its watches. */
void watch_set_clear(WatchSet *set);

/* Calls `send` with the SetWatch requests that set all watches again, each well below 1 MB. */
void watch_set_renew(const WatchSet *set, int64_t last_zxid,
                     void (*send)(void *context, Opcode opcode, const RequestBody *body),
                     void *context);
