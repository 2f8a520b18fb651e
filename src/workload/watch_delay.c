#include "workload/watch_delay.h"

#include <pthread.h>
#include <stdlib.h>

#include "workload/planner.h"
#include "workload/watch_matcher.h"

/* A second or more of the writes that a fast cluster takes. */
enum { HISTORY_WRITES = 1 << 16 };

enum { CHANGING_KINDS = 1 << KIND_CREATE | 1 << KIND_SET | 1 << KIND_REMOVE };

/* One lock, because zxids are one series for all paths. */
typedef struct {
    WatchTimer timer;
    pthread_mutex_t lock;
    WatchMatcher *matcher;
    NodeChange *changes; /* of the write at hand */
    size_t change_count, change_capacity;
} WatchDelay;

/* ---- Replies ---- */

static NodeState take_state(Cursor *stat)
{
    enum { TIMES_BYTES = 16 };
    NodeState state;
    state.czxid = cursor_be64(stat);
    state.mzxid = cursor_be64(stat);
    cursor_take(stat, TIMES_BYTES);
    state.version = (uint32_t)cursor_be32(stat);
    return state;
}

static void see_watching_read(WatchDelay *delay, const Session *session, OpKind kind, Bytes path,
                              MultiEntry result)
{
    if (result.error != ZOK && !(result.error == ZNONODE && kind == KIND_EXISTS))
        return;
    Cursor body = {.rest = result.body};
    if (kind == KIND_GET)
        reply_take_string(&body);
    bool has_state = result.error == ZOK && kind != KIND_LIST;
    watch_matcher_arm(delay->matcher, (uintptr_t)session,
                      kind == KIND_LIST ? WATCH_ON_CHILDREN : WATCH_ON_DATA, path,
                      has_state ? take_state(&body) : (NodeState){0});
}

static void see_change(WatchDelay *delay, OpKind kind, Bytes path, Bytes result)
{
    Cursor body = {.rest = result};
    NodeChange change = {.type = WATCH_DELETED, .path = path};
    if (kind == KIND_SET)
        change = (NodeChange){WATCH_DATA_CHANGED, path, take_state(&body)};
    else if (kind == KIND_CREATE) /* only the reply has a sequential node's name */
        change = (NodeChange){.type = WATCH_CREATED, .path = reply_take_string(&body)};
    delay->changes = memory_grow(delay->changes, &delay->change_capacity, delay->change_count + 1,
                                 sizeof change);
    delay->changes[delay->change_count++] = change;
}

static void see_step(WatchDelay *delay, const Session *session, const Reply *reply, size_t index,
                     MultiEntry result)
{
    const Plan *plan = reply->context;
    const Step *step = &plan->steps[index];
    if (step->watch)
        see_watching_read(delay, session, step->kind, plan_path(plan, step), result);
    else if (reply->error == ZOK && CHANGING_KINDS >> step->kind & 1)
        see_change(delay, step->kind, plan_path(plan, step), result.body);
}

static void see_steps(WatchDelay *delay, const Session *session, const Reply *reply)
{
    const Plan *plan = reply->context;
    if (reply->opcode != OP_MULTI && reply->opcode != OP_MULTI_READ) {
        see_step(delay, session, reply, plan->flight.packets_answered,
                 (MultiEntry){reply->opcode, reply->error, reply->body});
        return;
    }
    Cursor body = {.rest = reply->body};
    MultiEntry entry;
    for (size_t i = 0; i < plan->step_count && reply_take_multi_entry(&body, &entry); i++)
        see_step(delay, session, reply, i, entry);
}

/* A write that the tree refuses has gone through the log, too. Other failures may not have. */
static bool took_zxid(const Reply *reply)
{
    const Flight *flight = reply->context;
    int32_t code = reply->error;
    return (CHANGING_KINDS | 1 << KIND_MULTI) >> flight->kind & 1 &&
           (code == ZOK || code == ZNONODE || code == ZNODEEXISTS || code == ZNOTEMPTY ||
            code == ZNOCHILDRENFOREPHEMERALS);
}

static void on_reply(void *self, const Session *session, const Reply *reply, Tally *tally)
{
    WatchDelay *delay = self;
    const Flight *flight = reply->context;
    if (error_code_is_session_fault(reply->error))
        return;
    pthread_mutex_lock(&delay->lock);
    watch_matcher_hear(delay->matcher, (uintptr_t)session, reply->zxid, reply->sent_ns);
    delay->change_count = 0;
    see_steps(delay, session, reply);
    if (took_zxid(reply)) {
        AnsweredWrite write = {reply->zxid, reply->sent_ns, flight->measured, delay->changes,
                               delay->change_count};
        watch_matcher_write(delay->matcher, &write, &tally->watch_delay);
    }
    pthread_mutex_unlock(&delay->lock);
}

/* ---- Notifications ---- */

static void on_event(void *self, const Session *session, Bytes body, int64_t now_ns, Tally *tally)
{
    WatchDelay *delay = self;
    Cursor cursor = {.rest = body};
    int32_t type = cursor_be32(&cursor);
    cursor_be32(&cursor); /* the session's state */
    Bytes path = reply_take_string(&cursor);
    if (cursor.failed || type < WATCH_CREATED || type > WATCH_CHILDREN_CHANGED)
        return;
    pthread_mutex_lock(&delay->lock);
    watch_matcher_notify(delay->matcher, (uintptr_t)session, (WatchEventType)type, path, now_ns,
                         &tally->watch_delay);
    pthread_mutex_unlock(&delay->lock);
}

/* ---- Life cycle ---- */

static void survey(const RequestMix *mix, bool *writes, bool *watches)
{
    for (size_t i = 0; i < mix->count; i++) {
        const RequestSpec *spec = &mix->entries[i];
        *writes |= CHANGING_KINDS >> spec->kind & 1;
        *watches |= spec->watch_probability > 0;
        survey(&spec->parts, writes, watches);
    }
}

WatchTimer *watch_delay_create(const Workload *workload)
{
    bool writes = false, watches = false;
    survey(&workload->requests, &writes, &watches);
    if (!writes || !watches)
        return NULL;
    WatchDelay *delay = memory_isolated(1, sizeof *delay);
    /* The lock is held far too briefly to be worth sleeping for. */
    *delay = (WatchDelay){.timer = {delay, on_reply, on_event},
                          .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                          .matcher = watch_matcher_create(HISTORY_WRITES)};
    return &delay->timer;
}

void watch_delay_destroy(WatchTimer *timer)
{
    if (!timer)
        return;
    WatchDelay *delay = timer->self;
    pthread_mutex_destroy(&delay->lock);
    watch_matcher_destroy(delay->matcher);
    free(delay->changes);
    free(delay);
}
