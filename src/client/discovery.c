#include "client/discovery.h"

static DiscoveryStatus ask(Session *session, DiscoveryStep step, Opcode opcode, const char *path)
{
    session->discovery.step = step;
    channel_add(&session->channel, opcode, &(RequestBody){.path = bytes_of(path)}, NULL);
    session_send(session);
    return DISCOVERY_GOES_ON;
}

/* ---- The steps, from the last to the first ---- */

static DiscoveryStatus ask_for_marker(Session *session)
{
    const char *marker = session_endpoint(session)->required_marker;
    return marker ? ask(session, STEP_MARKER, OP_EXISTS, marker) : DISCOVERY_DONE;
}

static DiscoveryStatus ask_for_chroot(Session *session)
{
    bool is_due = session_endpoint(session)->chroot.size && !session->has_been_ready;
    return is_due ? ask(session, STEP_CHROOT, OP_EXISTS, "/") : ask_for_marker(session);
}

static void send_watches(void *context, Opcode opcode, const RequestBody *body)
{
    Session *session = context;
    channel_add(&session->channel, opcode, body, NULL);
}

static DiscoveryStatus enter_tree(Session *session)
{
    channel_follow_paths(&session->channel, session_endpoint(session)->chroot, session->watches);
    if (session->watches && session->discovery.is_resumed)
        watch_set_renew(session->watches, session->last_zxid, send_watches, session);
    if (!session->attempt.sync_first)
        return ask_for_chroot(session);
    session->discovery.step = STEP_SYNC;
    session_send_sync(session, NULL);
    return DISCOVERY_GOES_ON;
}

static DiscoveryStatus take_dialect(Session *session, const Reply *reply, bool is_absent)
{
    DiscoveryStep step = session->discovery.step;
    Dialect told = session_endpoint(session)->dialect_without_flags;
    if (is_absent && step == STEP_FLAGS)
        return ask(session, STEP_API_VERSION, OP_GET, API_VERSION_PATH);
    if (is_absent && step == STEP_API_VERSION && told.kind == SERVER_UNIDENTIFIED)
        return ask(session, STEP_ZOOKEEPER_NODES, OP_SIMPLE_LIST, ZOOKEEPER_PATH);
    Bytes data = reply_decode(reply->opcode, reply->body).data;
    if (is_absent)
        session->dialect = told;
    else if (step == STEP_ZOOKEEPER_NODES)
        session->dialect = dialect_from_zookeeper_children(reply->body);
    else if (step == STEP_FLAGS)
        session->dialect = dialect_from_flags(data);
    else
        session->dialect = dialect_from_api_version(told.kind, data);
    return enter_tree(session);
}

static DiscoveryStatus send_identity(Session *session)
{
    const char *identity = session_endpoint(session)->identity;
    if (identity) {
        RequestBody auth = {.auth_scheme = bytes_of("digest"), .credentials = bytes_of(identity)};
        channel_add(&session->channel, OP_AUTH, &auth, NULL);
    }
    return ask(session, STEP_FLAGS, OP_GET, FEATURE_FLAGS_PATH);
}

static DiscoveryStatus continue_sasl(Session *session, Bytes received, Error *error)
{
    Bytes token;
    ExchangeStatus status = sasl_exchange_step(session->discovery.sasl, received, &token, error);
    if (status == EXCHANGE_FAILED)
        return DISCOVERY_MISCONFIGURED;
    if (status == EXCHANGE_DONE) {
        discovery_abandon(session);
        return send_identity(session);
    }
    channel_add(&session->channel, OP_SASL, &(RequestBody){.credentials = token}, NULL);
    session_send(session);
    return DISCOVERY_GOES_ON;
}

DiscoveryStatus discovery_start(Session *session, Error *error)
{
    const Endpoint *endpoint = session_endpoint(session);
    if (!endpoint->sasl.mechanism)
        return send_identity(session);
    Dialect told = endpoint->dialect_without_flags;
    if (told.kind == SERVER_CLICKHOUSE_KEEPER || told.kind == SERVER_RAFTKEEPER) {
        error_set(error, "%s has no SASL; for digest authentication, use 'identity'",
                  dialect_server_name(told));
        return DISCOVERY_MISCONFIGURED;
    }
    session->discovery.step = STEP_SASL;
    session->discovery.sasl = sasl_exchange_create(&endpoint->sasl, endpoint->host);
    return continue_sasl(session, bytes_of(""), error);
}

/* ---- Replies ---- */

static DiscoveryStatus explain_error(const Session *session, const Reply *reply, Error *error)
{
    const Endpoint *endpoint = session_endpoint(session);
    DiscoveryStep step = session->discovery.step;
    bool is_refused = reply->error == ZAUTHFAILED || reply->error == ZSESSIONCLOSEDREQUIRESASLAUTH;
    if (step == STEP_SASL && is_refused) {
        sasl_explain_refusal(&endpoint->sasl, endpoint->host, error);
    } else if (reply->error == ZSESSIONCLOSEDREQUIRESASLAUTH) {
        error_set(error, "the server demands SASL authentication (%s); set 'connections.sasl'",
                  error_code_name(reply->error));
    } else if (step == STEP_CHROOT && reply->error == ZNONODE) {
        error_set(error, "the chroot %.*s does not exist; create it first",
                  BYTES_SHOWN(endpoint->chroot));
        return DISCOVERY_MISCONFIGURED;
    } else if (step == STEP_MARKER && reply->error == ZNONODE) {
        error_set(error, "it does not show the tree of the other endpoints, so it gets no load");
    } else {
        error_set(error, "%s failed with %s",
                  reply->opcode == OP_AUTH || step == STEP_SASL ? "authentication"
                                                                : "the session's first request",
                  error_code_text(reply->error).text);
    }
    return is_refused ? DISCOVERY_MISCONFIGURED : DISCOVERY_FAILED;
}

DiscoveryStatus discovery_take_reply(Session *session, const Reply *reply, Error *error)
{
    DiscoveryStep step = session->discovery.step;
    bool asks_dialect = reply->opcode == OP_GET || reply->opcode == OP_SIMPLE_LIST;
    bool is_absent = asks_dialect && (reply->error == ZNONODE || reply->error == ZNOAUTH);
    /* These answer for a path that may be unreadable, or a chroot that is missing. */
    bool is_harmless = (step == STEP_CHROOT && reply->error == ZNOAUTH) ||
                       (reply->opcode == OP_SYNC && reply->error == ZNONODE);
    if (reply->error != ZOK && !is_absent && !is_harmless)
        return explain_error(session, reply, error);
    session->discovery.zxid = integer_max(session->discovery.zxid, reply->zxid);
    if (asks_dialect)
        return take_dialect(session, reply, is_absent);
    if (reply->opcode == OP_SASL)
        return continue_sasl(session, reply_decode(OP_SASL, reply->body).data, error);
    if (reply->opcode == OP_SYNC)
        return ask_for_chroot(session);
    if (reply->opcode == OP_EXISTS)
        return step == STEP_CHROOT ? ask_for_marker(session) : DISCOVERY_DONE;
    return DISCOVERY_GOES_ON;
}

void discovery_abandon(Session *session)
{
    sasl_exchange_destroy(session->discovery.sasl);
    session->discovery.sasl = NULL;
}
