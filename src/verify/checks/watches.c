/*
 * A data watch on the counter. Unlike a watch on a missing node, it cannot miss a change while its
 * session is disconnected. It is set in every other round, so that a second event has time to show.
 */
#include <inttypes.h>

#include "verify/checks/checks.h"

static void check_fires_once(History *history, WatchHistory *watch, const ProbeOperation *read)
{
    if (read->events_before <= watch->judged_events)
        return;
    watch->judged_events = read->events_before;
    if (!history_check(history, CHECK_WATCHES, watch->judged_events <= watch->allowed_events,
                       PROOF(&watch->last_setter, read),
                       "Between these two replies a session got more events than it had watches: "
                       "%" PRIu64 " for %" PRIu64 " in all.",
                       watch->judged_events, watch->allowed_events))
        watch->allowed_events = watch->judged_events;
}

static void check_fires_first(History *history, WatchHistory *watch, const ProbeOperation *read)
{
    const ProbeOperation *setter = &watch->last_setter;
    if (!watch->must_fire || !operation_succeeded(read) || read->version <= setter->version)
        return;
    history_check(history, CHECK_WATCHES, read->events_before > setter->events_before,
                  PROOF(setter, read),
                  "A session read a change of the counter before its watch had fired.");
    watch->must_fire = false;
}

void check_watches(History *history, const Round *round)
{
    WatchHistory *watch = &history->probes[round->probe].session.watch;
    const ProbeOperation *before = &round->operations[SLOT_COUNTER_BEFORE],
                         *after = &round->operations[SLOT_COUNTER_AFTER];
    if (before->action == ACTION_GET_AND_WATCH) {
        watch->allowed_events++; /* a request in doubt may have set it too */
        watch->last_setter = *before;
        /* An event that overtakes the reply may be this watch's or an earlier one's. */
        watch->must_fire =
            operation_succeeded(before) && before->events_before == round->connection.watch_events;
    } else {
        check_fires_first(history, watch, before);
    }
    if (operation_follows(after, before))
        check_fires_first(history, watch, after);
    check_fires_once(history, watch, after);
}
