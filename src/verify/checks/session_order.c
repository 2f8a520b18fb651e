/* The counter changes in every round, so a session that moves to a member behind it shows at once.
 */
#include "verify/checks/checks.h"

static void check_counter_read(History *history, ProbeOperation *newest, const ProbeOperation *read)
{
    if (!operation_is_decided(read))
        return;
    if (operation_succeeded(newest))
        history_check(history, CHECK_SESSION_ORDER, operation_version_read(read) >= newest->version,
                      PROOF(newest, read),
                      "A session read an older counter than it had already %s.",
                      newest->action == ACTION_SET ? "written" : "read");
    *newest = *read;
}

void check_session_order(History *history, const Round *round)
{
    ProbeOperation *newest = &history->probes[round->probe].session.newest_counter;
    const ProbeOperation *before = &round->operations[SLOT_COUNTER_BEFORE],
                         *won = &round->operations[SLOT_COUNTER_WRITE],
                         *after = &round->operations[SLOT_COUNTER_AFTER];
    check_counter_read(history, newest, before);
    if (operation_succeeded(won))
        *newest = *won;
    if (newest->sent_ns < round->started_ns || operation_follows(after, newest))
        check_counter_read(history, newest, after);

    const ProbeOperation *write = &round->operations[SLOT_OWN_WRITE],
                         *read = &round->operations[SLOT_OWN_READ];
    if (operation_succeeded(write) && operation_follows(read, write))
        history_check(history, CHECK_SESSION_ORDER, operation_version_read(read) >= write->value,
                      PROOF(write, read), "A session did not see its own write to %s.",
                      probe_node_name(read->node).text);
}
