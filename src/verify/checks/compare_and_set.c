/* All probes try to raise the counter from the same version, and create sequential nodes. */
#include <inttypes.h>

#include "verify/checks/checks.h"

/* `floor` had won before `winner` was sent. Both have their number as `value`. */
static void check_winner(History *history, Winners *winners, const ProbeOperation *floor,
                         const ProbeOperation *winner, const char *noun)
{
    ProbeOperation *same = &winners->recent[winner->value % RECENT_WINNERS];
    bool is_repeated = same->action != ACTION_NONE && same->value == winner->value;
    bool is_passed = floor->action != ACTION_NONE && winner->value <= floor->value;
    if (!history_check(history, CHECK_COMPARE_AND_SET, !is_repeated && !is_passed,
                       PROOF(is_repeated ? same : floor, winner),
                       "%s %" PRId64 " was given out %s.", noun, winner->value,
                       is_repeated ? "twice" : "after a higher one"))
        *winners = (Winners){0}; /* or each further number would count too */
    *same = *winner;
    if (winners->highest.action == ACTION_NONE || winner->value > winners->highest.value)
        winners->highest = *winner;
}

static void check_counter(History *history, const Round *round)
{
    const ProbeOperation *write = &round->operations[SLOT_COUNTER_WRITE];
    if (!operation_is_decided(write) &&
        write->expected_version > history->highest_doubtful_counter_version)
        history->highest_doubtful_counter_version = write->expected_version;
    if (!operation_succeeded(write))
        return;
    if (write->version == write->value)
        check_winner(history, &history->counter_winners, &round->counter_write, write,
                     "The counter's version");
    else
        history_check(history, CHECK_COMPARE_AND_SET, false, PROOF(write),
                      "A write for version %" PRId32 " of the counter was applied to another.",
                      write->expected_version);
}

static void check_sequential_create(History *history, const Round *round)
{
    const ProbeOperation *create = &round->operations[SLOT_EXTRA_WRITE];
    if (create->code == ZNODEEXISTS)
        history_check(history, CHECK_COMPARE_AND_SET, false, PROOF(create),
                      "A new sequential node was given a name that was in use.");
    else if (create->code == ZOK && create->value >= 0)
        check_winner(history, &history->sequential_winners, &round->sequential_create, create,
                     "The sequential number");
}

void check_compare_and_set(History *history, const Round *round)
{
    const ProbeOperation *extra = &round->operations[SLOT_EXTRA_WRITE];
    check_counter(history, round);
    if (extra->action == ACTION_CREATE)
        check_sequential_create(history, round);
    else if (extra->expected_version == WRONG_VERSION && operation_is_decided(extra))
        history_check(history, CHECK_COMPARE_AND_SET, extra->code != ZOK, PROOF(extra),
                      "A write was accepted for a version that %s has never had.",
                      probe_node_name(extra->node).text);
}
