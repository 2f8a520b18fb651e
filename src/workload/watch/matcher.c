#include "workload/watch/matcher.h"

#include <stdlib.h>

#include "base/hash_map.h"
#include "base/path.h"
#include "workload/watch/table.h"

/* Sizes, as multiples of the history. */
enum { EFFECTS_PER_WRITE = 8, SETS_PER_WRITE = 4, WATCHES_PER_WRITE = 8 };

/* A write of this process. */
typedef struct {
    int64_t zxid, sent_ns;
    uint64_t first_effect; /* a running index */
    uint32_t effect_count;
    bool measured;
} Write;

/* A notification whose cause is not known yet. */
typedef struct {
    uint64_t effect; /* what its cause did; 0 for a change of data */
    int64_t arrived_ns;
    int64_t after_zxid; /* the cause is later than this */
    uint64_t next;      /* the running index of an older one that awaits the same, or 0 */
} Notice;

struct WatchMatcher {
    size_t history;
    Write *writes;     /* a ring, by zxid */
    uint64_t *effects; /* a ring of the effect keys of creates and removes */
    Notice *notices;   /* a ring */
    uint64_t effects_added, last_notice;

    WatchTable heard;   /* session: the zxid of its last reply */
    WatchTable watches; /* watch: the version key of the next set */
    WatchTable sets;    /* version key: zxid */
    WatchTable waiting; /* version key or hashed zxid: the newest notice that awaits it */

    int64_t valid_from_ns; /* writes sent earlier had their zxids from another series */
    bool distrusts_order;  /* the server's headers were caught not telling the order of events */
};

WatchMatcher *watch_matcher_create(size_t history)
{
    WatchMatcher *matcher = memory_isolated(1, sizeof *matcher);
    *matcher =
        (WatchMatcher){.history = history,
                       .writes = memory_isolated(history, sizeof(Write)),
                       .effects = memory_isolated(history * EFFECTS_PER_WRITE, sizeof(uint64_t)),
                       .notices = memory_isolated(history, sizeof(Notice)),
                       .heard = watch_table_create(history),
                       .watches = watch_table_create(history * WATCHES_PER_WRITE),
                       .sets = watch_table_create(history * SETS_PER_WRITE),
                       .waiting = watch_table_create(history),
                       .valid_from_ns = 1};
    return matcher;
}

void watch_matcher_destroy(WatchMatcher *matcher)
{
    free(matcher->writes);
    free(matcher->effects);
    free(matcher->notices);
    watch_table_free(&matcher->heard);
    watch_table_free(&matcher->watches);
    watch_table_free(&matcher->sets);
    watch_table_free(&matcher->waiting);
    free(matcher);
}

/* ---- Keys ---- */

static uint64_t hash_pair(uint64_t first, uint64_t second)
{
    uint64_t pair[] = {first, second};
    return XXH3_64bits(pair, sizeof pair);
}

static uint64_t hash_number(uint64_t number)
{
    return hash_pair(number, 0);
}

static uint64_t hash_path(Bytes path)
{
    return XXH3_64bits(path.data, path.size);
}

static uint64_t watch_key(uint64_t session, WatchKind kind, uint64_t path_hash)
{
    return hash_pair(hash_pair(session, kind), path_hash);
}

static uint64_t version_key(Bytes path, int64_t czxid, uint32_t version)
{
    return hash_pair(hash_pair((uint64_t)czxid, version), hash_path(path));
}

static uint64_t effect_key(WatchEventType type, uint64_t path_hash)
{
    return hash_pair(type, path_hash);
}

/* ---- The rings ---- */

static Write *write_place(const WatchMatcher *matcher, int64_t zxid)
{
    return &matcher->writes[(uint64_t)zxid & (matcher->history - 1)];
}

/* NULL if the zxid is foreign, unanswered or forgotten. */
static const Write *find_write(const WatchMatcher *matcher, int64_t zxid)
{
    const Write *write = write_place(matcher, zxid);
    return write->zxid == zxid && write->sent_ns >= matcher->valid_from_ns ? write : NULL;
}

static uint64_t *effect_at(const WatchMatcher *matcher, uint64_t index)
{
    return &matcher->effects[index & (matcher->history * EFFECTS_PER_WRITE - 1)];
}

static bool remembers_effects(const WatchMatcher *matcher, const Write *write)
{
    return matcher->effects_added - write->first_effect <= matcher->history * EFFECTS_PER_WRITE;
}

static bool has_effect(const WatchMatcher *matcher, const Write *write, uint64_t effect)
{
    for (uint32_t i = 0; i < write->effect_count; i++)
        if (*effect_at(matcher, write->first_effect + i) == effect)
            return true;
    return false;
}

static Notice *notice_at(const WatchMatcher *matcher, uint64_t index)
{
    return &matcher->notices[index & (matcher->history - 1)];
}

static void await(WatchMatcher *matcher, Notice notice, uint64_t key)
{
    notice.next = watch_table_swap(&matcher->waiting, key, ++matcher->last_notice);
    *notice_at(matcher, matcher->last_notice) = notice;
}

/* ---- Finding causes ---- */

static void record(Notice notice, const Write *cause, Histogram *delays)
{
    if (cause->measured && cause->sent_ns <= notice.arrived_ns)
        histogram_record_ns(delays, notice.arrived_ns - cause->sent_ns);
}

static void match_by_version(WatchMatcher *matcher, Notice notice, uint64_t key, Histogram *delays)
{
    int64_t zxid = (int64_t)watch_table_get(&matcher->sets, key);
    const Write *cause = find_write(matcher, zxid);
    if (!cause) {
        await(matcher, notice, key);
        return;
    }
    matcher->distrusts_order |= zxid <= notice.after_zxid;
    record(notice, cause, delays);
}

static void match_by_order(WatchMatcher *matcher, Notice notice, Histogram *delays)
{
    for (; !matcher->distrusts_order && notice.after_zxid < INT64_MAX; notice.after_zxid++) {
        const Write *write = find_write(matcher, notice.after_zxid + 1);
        if (!write) {
            await(matcher, notice, hash_number((uint64_t)notice.after_zxid + 1));
            return;
        }
        if (!remembers_effects(matcher, write))
            return;
        if (has_effect(matcher, write, notice.effect)) {
            record(notice, write, delays);
            return;
        }
    }
}

static void wake(WatchMatcher *matcher, uint64_t key, Histogram *delays)
{
    uint64_t index = watch_table_swap(&matcher->waiting, key, 0);
    while (index && matcher->last_notice - index < matcher->history) {
        Notice notice = *notice_at(matcher, index);
        if (notice.effect)
            match_by_order(matcher, notice, delays);
        else
            match_by_version(matcher, notice, key, delays);
        index = notice.next;
    }
}

/* ---- What the sessions receive ---- */

void watch_matcher_hear(WatchMatcher *matcher, uint64_t session, int64_t zxid, int64_t sent_ns)
{
    if (zxid <= 0)
        return;
    /* A server that has lost its data gives out the same zxids again. */
    if ((int64_t)watch_table_swap(&matcher->heard, hash_number(session), (uint64_t)zxid) > zxid)
        matcher->valid_from_ns = clock_later(matcher->valid_from_ns, sent_ns);
}

/*
 * The latest read counts. Had the node changed since an earlier one, the notification would have
 * come in between; and what a lost session had set is thus replaced before it can matter.
 */
void watch_matcher_arm(WatchMatcher *matcher, uint64_t session, WatchKind kind, Bytes path,
                       NodeVersion seen)
{
    watch_table_swap(&matcher->watches, watch_key(session, kind, hash_path(path)),
                     version_key(path, seen.czxid, seen.version + 1));
}

/* Its zxid, which a Stat knows better than the header does. */
static int64_t own_zxid(const AnsweredWrite *write)
{
    for (size_t i = 0; i < write->change_count; i++)
        if (write->changes[i].type == WATCH_DATA_CHANGED)
            return write->changes[i].state.mzxid;
    return write->zxid;
}

static void add_change(WatchMatcher *matcher, Write *write, const NodeChange *change,
                       Histogram *delays)
{
    if (change->type == WATCH_DATA_CHANGED) {
        uint64_t key = version_key(change->path, change->state.czxid, change->state.version);
        watch_table_swap(&matcher->sets, key, (uint64_t)write->zxid);
        wake(matcher, key, delays);
        return;
    }
    *effect_at(matcher, matcher->effects_added++) =
        effect_key(change->type, hash_path(change->path));
    *effect_at(matcher, matcher->effects_added++) =
        effect_key(WATCH_CHILDREN_CHANGED, hash_path(path_parent(change->path)));
    write->effect_count += 2;
}

void watch_matcher_write(WatchMatcher *matcher, const AnsweredWrite *answered, Histogram *delays)
{
    int64_t zxid = own_zxid(answered);
    if (zxid <= 0)
        return;
    bool is_taken = find_write(matcher, zxid);
    matcher->distrusts_order |= is_taken || zxid != answered->zxid;
    if (is_taken) {
        write_place(matcher, zxid)->measured = false; /* nobody can say whose it is */
        return;
    }
    Write *write = write_place(matcher, zxid);
    *write = (Write){.zxid = zxid,
                     .sent_ns = answered->sent_ns,
                     .first_effect = matcher->effects_added,
                     .measured = answered->measured};
    for (size_t i = 0; i < answered->change_count; i++)
        add_change(matcher, write, &answered->changes[i], delays);
    wake(matcher, hash_number((uint64_t)zxid), delays);
}

/* Returns what watch_matcher_arm stored, or 0 if no such watch is known. */
static uint64_t disarm(WatchMatcher *matcher, uint64_t session, WatchEventType type,
                       uint64_t path_hash)
{
    WatchKind kind = type == WATCH_CHILDREN_CHANGED ? WATCH_ON_CHILDREN : WATCH_ON_DATA;
    uint64_t armed = watch_table_swap(&matcher->watches, watch_key(session, kind, path_hash), 0);
    /* A removal fires both kinds, and a server may send a notification for each. */
    if (armed || type != WATCH_DELETED)
        return armed;
    return watch_table_swap(&matcher->watches, watch_key(session, WATCH_ON_CHILDREN, path_hash), 0);
}

void watch_matcher_notify(WatchMatcher *matcher, uint64_t session, WatchEventType type, Bytes path,
                          int64_t now_ns, Histogram *delays)
{
    uint64_t path_hash = hash_path(path), next_version = disarm(matcher, session, type, path_hash);
    if (!next_version)
        return;
    Notice notice = {.arrived_ns = now_ns,
                     .after_zxid = (int64_t)watch_table_get(&matcher->heard, hash_number(session))};
    if (type == WATCH_DATA_CHANGED) {
        match_by_version(matcher, notice, next_version, delays);
    } else if (notice.after_zxid) {
        notice.effect = effect_key(type, path_hash);
        match_by_order(matcher, notice, delays);
    }
}
