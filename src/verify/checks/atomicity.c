/* A multi writes both nodes of a pair, so whichever is read second cannot be the older one. */
#include "verify/checks/checks.h"

static void check_reads(History *history, const ProbeOperation *earlier,
                        const ProbeOperation *later)
{
    if (!operation_follows(later, earlier) || earlier->code != ZOK || later->code != ZOK ||
        earlier->value < 0 || later->value < 0)
        return;
    history_check(history, CHECK_ATOMICITY, later->value >= earlier->value, PROOF(earlier, later),
                  "The node %s showed a multi that %s, which was read after it, did not show.",
                  probe_node_name(earlier->node).text, probe_node_name(later->node).text);
}

/* Its first entry is valid, and must be undone when the second fails. */
static void check_refused_multi(History *history, const Round *round)
{
    const ProbeOperation *multi = &round->operations[SLOT_EXTRA_WRITE],
                         *first = &round->operations[SLOT_OWN_READ],
                         *second = &round->operations[SLOT_OWN_OTHER_READ];
    if (multi->action != ACTION_SET_PAIR || !operation_follows(first, multi) ||
        !operation_follows(second, multi) || first->code != ZOK || second->code != ZOK)
        return;
    history_check(history, CHECK_ATOMICITY,
                  (first->value == VALUE_REFUSED) == (second->value == VALUE_REFUSED),
                  PROOF(multi, first, second),
                  "A multi that had to fail has changed one of its two nodes.");
}

void check_atomicity(History *history, const Round *round)
{
    const ProbeOperation *operations = round->operations;
    check_reads(history, &operations[SLOT_PEER_READ], &operations[SLOT_PEER_OTHER_READ]);
    check_reads(history, &operations[SLOT_OWN_READ], &operations[SLOT_OWN_OTHER_READ]);
    check_refused_multi(history, round);
}
