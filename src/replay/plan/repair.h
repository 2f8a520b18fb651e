/*
 * Decides when a conflict gets a repair: an unmeasured step for something that a log cannot show,
 * such as a session's expiry. Any other conflict stays, and the replay reports it as a mismatch.
 */
#pragma once

#include "replay/plan/counters.h"
#include "replay/plan/emitter.h"

/* Writes a step that resolves the request's conflict. False if no such cause explains it. */
bool repair_conflict(Emitter *emitter, Counters *counters, const Recorded *request,
                     Conflict conflict);

/* Removes an ephemeral node from before the log, which the starting tree has as a persistent one.
 */
void repair_inherited_node(Emitter *emitter, const Recorded *close, Node *node);
