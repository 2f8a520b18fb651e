/* Each session of a probe makes an ephemeral node, and the probe's later sessions see it go. */
#include "verify/checks/checks.h"

/* A longer wait for a write may have been an election, or a pause of this process. */
#define MAX_STEADY_WAIT_NS (1 * NS_PER_SECOND)
#define EXPIRY_MARGIN_NS (3 * NS_PER_SECOND)

/* A new leader gives every session its whole timeout again, so only steady service counts. */
static void follow_steadiness(History *history, const Round *round)
{
    const ProbeOperation *write = &round->operations[SLOT_OWN_WRITE];
    int64_t waited_ns = write->answered_ns - clock_earlier(write->sent_ns, history->last_write_ns);
    if (!operation_is_decided(write) || waited_ns > MAX_STEADY_WAIT_NS)
        history->steady_since_ns = clock_later(history->steady_since_ns, write->answered_ns);
    if (operation_is_decided(write))
        history->last_write_ns = clock_later(history->last_write_ns, write->answered_ns);
}

/* The session may have expired just before the read. Only a later write proves that it had not. */
static void check_owned(History *history, EphemeralHistory *ephemeral, const ProbeOperation *write,
                        const ProbeOperation *read)
{
    bool was_missed = ephemeral->missed_read.action != ACTION_NONE;
    if (was_missed && !operation_succeeded(write))
        return;
    if (!was_missed && read->code != ZOK)
        ephemeral->missed_read = *read;
    else if (!history_check(history, CHECK_EPHEMERALS, !was_missed,
                            PROOF(&ephemeral->create, &ephemeral->missed_read, write),
                            "The node %s was gone while its session could still write.",
                            probe_node_name(read->node).text))
        ephemeral->state = EPHEMERAL_LEFT_OVER;
}

/* Servers expire sessions in batches, and a member that was frozen may renew one late. */
static void check_orphaned(History *history, EphemeralHistory *ephemeral,
                           const ProbeOperation *read)
{
    int64_t steady_ns =
        read->sent_ns - clock_later(ephemeral->orphaned_ns, history->steady_since_ns);
    bool is_gone = read->code != ZOK;
    if (!is_gone && steady_ns <= 2 * ephemeral->timeout_ns + EXPIRY_MARGIN_NS)
        return;
    history_check(history, CHECK_EPHEMERALS, is_gone, PROOF(&ephemeral->create, read),
                  "The node %s was still there %.1f s after its session had gone silent, with a "
                  "session timeout of %g s.",
                  probe_node_name(read->node).text,
                  clock_seconds(read->sent_ns - ephemeral->orphaned_ns),
                  clock_seconds(ephemeral->timeout_ns));
    history->verification.expiries_seen += is_gone && ephemeral->is_left_to_expire;
    ephemeral->state = is_gone ? EPHEMERAL_ABSENT : EPHEMERAL_LEFT_OVER;
}

static void take_write(EphemeralHistory *ephemeral, const ProbeOperation *write)
{
    if (!operation_is_decided(write) || write->node.number != ephemeral->node.number)
        return;
    if (write->action == ACTION_REMOVE || write->code == ZNONODE) {
        ephemeral->state = EPHEMERAL_ABSENT;
    } else { /* ZNODEEXISTS comes from an earlier attempt that was in doubt */
        ephemeral->state = EPHEMERAL_OWNED;
        ephemeral->create = *write;
    }
}

void check_ephemerals(History *history, const Round *round)
{
    const ProbeOperation *write = &round->operations[SLOT_OWN_WRITE];
    follow_steadiness(history, round);
    for (size_t i = 0; i < EPHEMERALS_PER_PROBE; i++) {
        EphemeralHistory *ephemeral = &history->probes[round->probe].ephemerals[i];
        const ProbeOperation *read = &round->operations[SLOT_EPHEMERAL_READ + i];
        if (!operation_follows(read, write))
            take_write(ephemeral, &round->operations[SLOT_EPHEMERAL_WRITE]);
        else if (ephemeral->state == EPHEMERAL_OWNED)
            check_owned(history, ephemeral, write, read);
        else
            check_orphaned(history, ephemeral, read);
    }
}
