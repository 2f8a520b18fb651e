/* After a Sync, a probe reads the pair that another probe has written last. */
#include "verify/checks/checks.h"

enum { STALE_SYNCS_FOR_VIOLATION = 5 };

/*
 * ZooKeeper's leader answers a Sync by itself: before it has applied what it has committed, and
 * even when it has been deposed. In the first case a write takes as long as the leader is behind,
 * and in the second it fails. So a stale read counts only if writes show that the member keeps up.
 */
static bool member_keeps_up(const Round *round)
{
    const ProbeOperation *write = &round->operations[SLOT_OWN_WRITE];
    int64_t missed_for_ns = round->started_ns - round->peer_write.answered_ns;
    return operation_succeeded(write) && write->answered_ns - write->sent_ns < missed_for_ns;
}

void check_read_after_sync(History *history, const Round *round)
{
    const ProbeOperation *sync = &round->operations[SLOT_SYNC],
                         *read = &round->operations[SLOT_PEER_READ], *write = &round->peer_write;
    if (write->action == ACTION_NONE || !operation_succeeded(sync) ||
        !operation_follows(read, sync) || (read->code == ZOK && read->value < 0))
        return;
    bool is_stale = read->code != ZOK || read->value < write->value;
    unsigned *in_a_row = &history->probes[round->probe].session.stale_syncs_in_a_row;
    *in_a_row = is_stale && member_keeps_up(round) ? *in_a_row + 1 : 0;
    if (is_stale && !round->connection.has_quorum_sync && *in_a_row < STALE_SYNCS_FOR_VIOLATION) {
        history->verification.tolerated_stale_reads++;
        return;
    }
    history_check(history, CHECK_READ_AFTER_SYNC, !is_stale, PROOF(write, sync, read),
                  "After a Sync, %s lacked a write that had been acknowledged before.",
                  probe_node_name(read->node).text);
}
