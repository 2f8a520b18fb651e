#include "workload/watch/delay.h"

#include <pthread.h>
#include <stdlib.h>

#include "workload/planner.h"
#include "workload/watch/matcher.h"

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

static NodeVersion version_of(Stat stat)
{
    return (NodeVersion){stat.czxid, stat.mzxid, (uint32_t)stat.version};
}

static void see_watching_read(WatchDelay *delay, const Session *session, OpKind kind, Bytes path,
                              MultiEntry result)
{
    if (result.error != ZOK && !(result.error == ZNONODE && kind == KIND_EXISTS))
        return;
    Stat stat = kind == KIND_GET ? reply_decode(OP_GET, result.body).stat
                                 : reply_decode(OP_EXISTS, result.body).stat;
    bool has_state = result.error == ZOK && kind != KIND_LIST;
    watch_matcher_arm(delay->matcher, (uintptr_t)session,
                      kind == KIND_LIST ? WATCH_ON_CHILDREN : WATCH_ON_DATA, path,
                      has_state ? version_of(stat) : (NodeVersion){0});
}

static void see_change(WatchDelay *delay, OpKind kind, Bytes path, Bytes result)
{
    NodeChange change = {.type = WATCH_DELETED, .path = path};
    if (kind == KIND_SET)
        change =
            (NodeChange){WATCH_DATA_CHANGED, path, version_of(reply_decode(OP_SET, result).stat)};
    else if (kind == KIND_CREATE) /* only the reply has a sequential node's name */
        change = (NodeChange){.type = WATCH_CREATED, .path = reply_decode(OP_CREATE, result).path};
    delay->changes = memory_grow(delay->changes, &delay->change_capacity, delay->change_count + 1,
                                 sizeof change);
    delay->changes[delay->change_count++] = change;
}

static void see_op(WatchDelay *delay, const Session *session, const Reply *reply, size_t index,
                   MultiEntry result)
{
    const Plan *plan = reply->context;
    const PlannedOp *op = &plan->ops[index];
    if (op->watch)
        see_watching_read(delay, session, op->kind, plan_path(plan, op), result);
    else if (reply->error == ZOK && CHANGING_KINDS >> op->kind & 1)
        see_change(delay, op->kind, plan_path(plan, op), result.body);
}

static void see_ops(WatchDelay *delay, const Session *session, const Reply *reply)
{
    const Plan *plan = reply->context;
    if (reply->opcode != OP_MULTI && reply->opcode != OP_MULTI_READ) {
        see_op(delay, session, reply, plan->request.packets_answered,
               (MultiEntry){reply->opcode, reply->error, reply->body});
        return;
    }
    Cursor body = {.rest = reply->body};
    MultiEntry entry;
    for (size_t i = 0; i < plan->op_count && reply_take_multi_entry(&body, &entry); i++)
        see_op(delay, session, reply, i, entry);
}

/* A write that the tree refuses has gone through the log, too. Other failures may not have. */
static bool took_zxid(const Reply *reply)
{
    const Request *request = reply->context;
    int32_t code = reply->error;
    return (CHANGING_KINDS | 1 << KIND_MULTI) >> request->kind & 1 &&
           (code == ZOK || code == ZNONODE || code == ZNODEEXISTS || code == ZNOTEMPTY ||
            code == ZNOCHILDRENFOREPHEMERALS);
}

static void on_reply(void *self, const Session *session, const Reply *reply, Tally *tally)
{
    WatchDelay *delay = self;
    const Request *request = reply->context;
    if (error_code_is_session_fault(reply->error))
        return;
    pthread_mutex_lock(&delay->lock);
    watch_matcher_hear(delay->matcher, (uintptr_t)session, reply->zxid, reply->sent_ns);
    delay->change_count = 0;
    see_ops(delay, session, reply);
    if (took_zxid(reply)) {
        AnsweredWrite write = {reply->zxid, reply->sent_ns, request->measured, delay->changes,
                               delay->change_count};
        watch_matcher_write(delay->matcher, &write, &tally->watch_delay);
    }
    pthread_mutex_unlock(&delay->lock);
}

/* ---- Notifications ---- */

static void on_event(void *self, const Session *session, Bytes body, int64_t now_ns, Tally *tally)
{
    WatchDelay *delay = self;
    WatchEvent event;
    if (!watch_event_decode(body, &event) || event.type < WATCH_CREATED ||
        event.type > WATCH_CHILDREN_CHANGED)
        return;
    pthread_mutex_lock(&delay->lock);
    watch_matcher_notify(delay->matcher, (uintptr_t)session, (WatchEventType)event.type, event.path,
                         now_ns, &tally->watch_delay);
    pthread_mutex_unlock(&delay->lock);
}

/* ---- Life cycle ---- */

static bool changes_nodes(const RequestMix *mix)
{
    for (size_t i = 0; i < mix->count; i++)
        if (CHANGING_KINDS >> mix->entries[i].kind & 1 || changes_nodes(&mix->entries[i].parts))
            return true;
    return false;
}

WatchTimer *watch_delay_create(const Workload *workload)
{
    if (!changes_nodes(&workload->requests) || !request_mix_sets_watches(&workload->requests))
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
