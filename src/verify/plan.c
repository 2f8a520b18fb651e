#include "verify/plan.h"

#include "protocol/layout.h"

typedef enum { TURN_CREATE, TURN_REMOVE, TURN_REFUSED_WRITE, TURN_COUNT } ExtraWriteTurn;

static const ProbeNode ROOT = {.kind = NODE_ROOT}, COUNTER = {.kind = NODE_COUNTER};

static ProbeOperation *add(Round *round, size_t slot, ProbeAction action, ProbeNode node)
{
    round->operations[slot] = (ProbeOperation){.action = action,
                                               .node = node,
                                               .expected_version = ANY_VERSION,
                                               .endpoint = round->connection.endpoint,
                                               .session_id = round->connection.session_id,
                                               .sent_ns = round->started_ns};
    return &round->operations[slot];
}

static void add_write(Round *round, size_t slot, ProbeAction action, ProbeNode node,
                      int32_t expected_version)
{
    ProbeOperation *write = add(round, slot, action, node);
    write->expected_version = expected_version;
    write->value = expected_version == WRONG_VERSION ? VALUE_REFUSED : expected_version + 1;
}

/* Without multis, a pair is only its first node. */
static void add_pair_write(const History *history, Round *round, size_t slot, int32_t version)
{
    add_write(round, slot, history_skips(history, CHECK_ATOMICITY) ? ACTION_SET : ACTION_SET_PAIR,
              (ProbeNode){.kind = NODE_FIRST, .probe = round->probe}, version);
}

static void add_pair_reads(const History *history, Round *round, size_t slot, size_t owner,
                           bool is_reversed)
{
    bool has_second = !history_skips(history, CHECK_ATOMICITY);
    is_reversed &= has_second;
    add(round, slot + is_reversed, ACTION_GET, (ProbeNode){.kind = NODE_FIRST, .probe = owner});
    if (has_second)
        add(round, slot + !is_reversed, ACTION_GET,
            (ProbeNode){.kind = NODE_SECOND, .probe = owner});
}

/* The write that a member is the most likely to lack. */
static ProbeOperation newest_write_of_others(const History *history, size_t probe)
{
    const ProbeOperation none = {0}, *newest = &none;
    for (size_t i = 0; i < history->probe_count; i++) {
        const ProbeOperation *write = &history->probes[i].pair.last_write;
        if (i != probe && write->action != ACTION_NONE && write->answered_ns >= newest->answered_ns)
            newest = write;
    }
    return *newest;
}

static void plan_peer_reads(const History *history, Round *round, uint64_t number)
{
    round->peer_write = newest_write_of_others(history, round->probe);
    if (round->peer_write.action == ACTION_NONE)
        return;
    if (!history_skips(history, CHECK_READ_AFTER_SYNC))
        add(round, SLOT_SYNC, ACTION_SYNC, ROOT);
    add_pair_reads(history, round, SLOT_PEER_READ, round->peer_write.node.probe, number % 2);
}

static void plan_extra_write(const History *history, Round *round, uint64_t number)
{
    int64_t created = history->probes[round->probe].sequential_number;
    ProbeNode node = {.kind = NODE_SEQUENTIAL, .number = created};
    if (number % TURN_COUNT == TURN_REFUSED_WRITE)
        add_pair_write(history, round, SLOT_EXTRA_WRITE, WRONG_VERSION);
    else if (created >= 0)
        add(round, SLOT_EXTRA_WRITE, ACTION_REMOVE, node);
    else if (!history->verification.lacks_sequential_nodes)
        add(round, SLOT_EXTRA_WRITE, ACTION_CREATE, node);
}

static void claim_ephemeral(ProbeHistory *probe, size_t index)
{
    EphemeralHistory *vacant = probe_find_ephemeral(probe, EPHEMERAL_ABSENT);
    if (vacant && !probe_find_ephemeral(probe, EPHEMERAL_OWNED) &&
        !probe_find_ephemeral(probe, EPHEMERAL_CREATING))
        *vacant = (EphemeralHistory){.state = EPHEMERAL_CREATING,
                                     .node = {NODE_EPHEMERAL, index, ++probe->ephemeral_count},
                                     .timeout_ns = probe->session.timeout_ns};
}

static void plan_ephemerals(ProbeHistory *probe, Round *round)
{
    claim_ephemeral(probe, round->probe);
    for (size_t i = 0; i < EPHEMERALS_PER_PROBE; i++) {
        const EphemeralHistory *ephemeral = &probe->ephemerals[i];
        if (ephemeral->state == EPHEMERAL_CREATING)
            add(round, SLOT_EPHEMERAL_WRITE, ACTION_CREATE, ephemeral->node);
        else if (ephemeral->state == EPHEMERAL_LEFT_OVER)
            add(round, SLOT_EPHEMERAL_WRITE, ACTION_REMOVE, ephemeral->node);
        else if (ephemeral->state != EPHEMERAL_ABSENT)
            add(round, SLOT_EPHEMERAL_READ + i, ACTION_GET, ephemeral->node);
    }
}

void plan_round(History *history, Round *round)
{
    ProbeHistory *probe = &history->probes[round->probe];
    uint64_t number = probe->round_count++;
    bool sets_watch = number % 2 == 0 && !probe->session.watch.must_fire &&
                      !history_skips(history, CHECK_WATCHES);
    round->counter_write = history->counter_winners.highest;
    round->sequential_create = history->sequential_winners.highest;

    add(round, SLOT_COUNTER_BEFORE, sets_watch ? ACTION_GET_AND_WATCH : ACTION_GET, COUNTER);
    plan_peer_reads(history, round, number);
    add_pair_write(history, round, SLOT_OWN_WRITE, probe->pair.version);
    add_write(round, SLOT_COUNTER_WRITE, ACTION_SET, COUNTER, probe->counter_version);
    plan_extra_write(history, round, number);
    if (!history_skips(history, CHECK_EPHEMERALS))
        plan_ephemerals(probe, round);
    add_pair_reads(history, round, SLOT_OWN_READ, round->probe, false);
    add(round, SLOT_COUNTER_AFTER, ACTION_GET, COUNTER);
}

void plan_final_round(const History *history, Round *round)
{
    size_t first = history->probes[round->probe].compared_pairs;
    add(round, SLOT_BARRIER, ACTION_SET, ROOT);
    if (first == 0)
        add(round, SLOT_FINAL_COUNTER, ACTION_GET, COUNTER);
    for (size_t i = 0; i < PAIRS_PER_FINAL_ROUND && first + i < history->probe_count; i++)
        if (!history->probes[first + i].pair.is_missing)
            add_pair_reads(history, round, SLOT_FIRST_FINAL_PAIR + 2 * i, first + i, false);
}
