/* By now no write to a pair is in doubt, so the history tells what each member must hold. */
#include "verify/checks/checks.h"

static void check_pair_node(History *history, const ProbeOperation *read)
{
    const PairHistory *pair = &history->probes[read->node.probe].pair;
    bool agrees = read->code == ZOK && read->value == pair->version &&
                  (read->node.kind == NODE_SECOND || read->version == pair->version);
    history_check(history, CHECK_MEMBERS_AGREE, agrees, PROOF(&pair->last_read, read),
                  "At the end, one member held another %s than its writer had last seen.",
                  probe_node_name(read->node).text);
}

static void check_counter(History *history, const ProbeOperation *read)
{
    const ProbeOperation *first = &history->final_counter_read;
    if (first->action == ACTION_NONE) {
        history->final_counter_read = *read;
        return;
    }
    int32_t one = operation_version_read(first), other = operation_version_read(read);
    int32_t lower = one < other ? one : other;
    if (lower >= 0 && lower <= history->highest_doubtful_counter_version)
        return; /* a write in doubt may land between the two reads */
    history_check(history, CHECK_MEMBERS_AGREE, one == other && first->value == read->value,
                  PROOF(first, read), "At the end, two members held different counters.");
}

void check_members_agree(History *history, const Round *round)
{
    if (round->operations[SLOT_FINAL_COUNTER].action != ACTION_NONE)
        check_counter(history, &round->operations[SLOT_FINAL_COUNTER]);
    for (size_t slot = SLOT_FIRST_FINAL_PAIR; slot < SLOT_COUNT; slot++)
        if (round->operations[slot].action != ACTION_NONE)
            check_pair_node(history, &round->operations[slot]);
}
