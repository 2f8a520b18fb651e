#include "verify/probe.h"

#include "client/path_pipeline.h"
#include "verify/probe_request.h"

/* A member that is cut off from the others may keep its connections, and answer with errors. */
enum { MAX_UNSERVED_ROUNDS = 3 };

static bool must_be_at_home(const Probe *probe)
{
    return probe->group->history.phase == PHASE_COMPARING;
}

static void reconnect(Probe *probe, int64_t now_ns)
{
    Failover *failover = &probe->group->failover;
    if (probe->is_reconnecting)
        failover_retry(failover, &probe->reconnection, &probe->session, now_ns);
    else
        failover_begin(failover, &probe->reconnection, &probe->session, must_be_at_home(probe),
                       now_ns);
    probe->is_reconnecting = true;
}

/* ---- The session's events ---- */

static void on_ready(Session *session)
{
    Probe *probe = session->owner;
    History *history = &probe->group->history;
    if (probe->is_reconnecting)
        failover_end(&probe->group->failover, &probe->reconnection, session);
    probe->is_reconnecting = false;
    probe->unserved_rounds = 0;
    if (session->was_resumed) {
        judge_session_resumed(history, probe->index, session->dialect.has_global_zxids);
    } else {
        probe->watch_events = 0;
        judge_session_began(history, probe->index, session->granted_timeout_ms * NS_PER_MS,
                            clock_now_ns());
    }
}

static void on_lost(Session *session, bool was_ready, int64_t now_ns)
{
    Probe *probe = session->owner;
    error_set(&probe->group->last_failure, "%s: %s", session_endpoint(session)->label,
              session->failure);
    if (was_ready)
        judge_connection_lost(&probe->group->history, now_ns);
    reconnect(probe, now_ns);
}

static void on_watch_event(Session *session, Bytes body, int64_t now_ns)
{
    (void)now_ns;
    Probe *probe = session->owner;
    WatchEvent event;
    probe->watch_events += watch_event_decode(body, &event) && event.type >= WATCH_CREATED &&
                           event.type <= WATCH_CHILDREN_CHANGED;
}

static void end_round(Probe *probe)
{
    bool is_unserved = false;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        is_unserved |= path_pipeline_is_unanswered(probe->round.operations[slot].code);
    probe->unserved_rounds = is_unserved ? probe->unserved_rounds + 1 : 0;
    judge_take_round(&probe->group->history, &probe->round);
}

static void on_reply(Session *session, const Reply *reply, int64_t now_ns)
{
    Probe *probe = session->owner;
    ProbeOperation *operation = reply->context;
    probe_request_take_reply(operation, reply);
    operation->answered_ns = now_ns;
    operation->events_before = probe->watch_events;
    operation->reply_position = ++probe->reply_count;
    if (!operation_is_decided(operation) && session->state == SESSION_READY)
        error_set(&probe->group->last_failure, "%s: %s", session_endpoint(session)->label,
                  error_code_text(operation->code).text);
    if (!probe_is_in_round(probe))
        end_round(probe);
}

/* ---- What the owner calls ---- */

void probe_init(Probe *probe, ProbeGroup *group, size_t index, IoLoop *loop, const Endpoint *home)
{
    static const SessionHandler HANDLER = {on_ready, on_reply, on_watch_event, on_lost};
    *probe = (Probe){.group = group, .index = index};
    session_init(&probe->session, loop, home);
    session_set_handler(&probe->session, &HANDLER, probe);
    session_keep_watches(&probe->session);
    probe->session.leaves_silent_member = true;
}

static bool has_strayed(const Probe *probe)
{
    return must_be_at_home(probe) && session_endpoint(&probe->session) != probe->session.home;
}

static void tend_ready_session(Probe *probe, int64_t now_ns)
{
    Session *session = &probe->session;
    SessionFate fate = judge_session_fate(&probe->group->history, probe->index, now_ns);
    if (fate == SESSION_TO_CLOSE || has_strayed(probe)) {
        session_close(session, NULL);
    } else if (fate == SESSION_TO_ABANDON) {
        session_drop(session);
    } else if (probe->unserved_rounds >= MAX_UNSERVED_ROUNDS) {
        session_drop(session);
        reconnect(probe, now_ns);
    }
}

/* Each new session starts at home, so a member that is back has its probe again. */
void probe_tend_session(Probe *probe, int64_t now_ns)
{
    if (probe->session.state == SESSION_READY && !probe_is_in_round(probe))
        tend_ready_session(probe, now_ns);
    if (probe->session.state == SESSION_CLOSED)
        session_open(&probe->session, 0, true);
}

void probe_start_round(Probe *probe, int64_t now_ns)
{
    Session *session = &probe->session;
    History *history = &probe->group->history;
    if (session->state != SESSION_READY || probe_is_in_round(probe) || has_strayed(probe) ||
        !judge_wants_round(history, probe->index))
        return;
    ProbeConnection connection = {.endpoint = session->endpoint_index,
                                  .session_id = session->key.id,
                                  .has_quorum_sync =
                                      session->dialect.kind == SERVER_CLICKHOUSE_KEEPER,
                                  .watch_events = probe->watch_events};
    judge_plan_round(history, probe->index, connection, now_ns, &probe->round);
    probe->sent_count = probe->reply_count = 0;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        ProbeOperation *operation = &probe->round.operations[slot];
        if (operation->action == ACTION_NONE)
            continue;
        probe_request_add(&session->channel, probe->group->root, session_acl(session), operation);
        probe->sent_count++;
    }
    session_send(session);
}
