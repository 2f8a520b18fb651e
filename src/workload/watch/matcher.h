/*
 * Finds the write that caused a watch notification, without sockets, clocks or locks. Each
 * session's replies and notifications must come in the order received; sessions may interleave in
 * any way.
 *
 * - A change of data was caused by the set that made the version after the one that the read saw.
 * - Anything else was caused by the first fitting write after the session's last reply, because a
 *   server notifies a session before it shows it a later state. That write is known only if every
 *   zxid up to it belongs to a write of this process.
 *
 * A notification waits until the replies that prove its cause are in. If they never come, it is
 * overwritten in time. All memory is taken at the start. Paths are known by 64-bit hashes.
 */
#pragma once

#include "protocol/watch_event.h"
#include "stats/histogram.h"

typedef enum { WATCH_ON_DATA, WATCH_ON_CHILDREN } WatchKind;

/* From a Stat. `czxid` tells a node from an earlier one with the same path. */
typedef struct {
    int64_t czxid, mzxid;
    uint32_t version;
} NodeVersion;

/* One entry of a write. */
typedef struct {
    WatchEventType type; /* what it does to `path` itself, so never WATCH_CHILDREN_CHANGED */
    Bytes path;
    NodeVersion state; /* after a set */
} NodeChange;

typedef struct {
    int64_t zxid; /* from the reply's header */
    int64_t sent_ns;
    bool measured;
    const NodeChange *changes; /* none if it was refused, which takes a zxid too */
    size_t change_count;
} AnsweredWrite;

typedef struct WatchMatcher WatchMatcher;

/* It remembers `history` writes, a power of two from 8, and takes about 400 bytes for each. */
WatchMatcher *watch_matcher_create(size_t history);
void watch_matcher_destroy(WatchMatcher *matcher);

/* For every reply from a server, before the calls below. `session` is any number unique to it. */
void watch_matcher_hear(WatchMatcher *matcher, uint64_t session, int64_t zxid, int64_t sent_ns);

/* A read has set a watch. `seen` matters only to a data watch, and is zeroed for a missing node. */
void watch_matcher_arm(WatchMatcher *matcher, uint64_t session, WatchKind kind, Bytes path,
                       NodeVersion seen);

/* These two record in `delays` the notifications whose cause they make certain. */
void watch_matcher_write(WatchMatcher *matcher, const AnsweredWrite *write, Histogram *delays);
void watch_matcher_notify(WatchMatcher *matcher, uint64_t session, WatchEventType type, Bytes path,
                          int64_t now_ns, Histogram *delays);
