/* What a snapshot tells of a log's nodes and sessions before the script is written. */
#pragma once

#include "replay/plan/counters.h"
#include "snapshot/tree.h"

/* Call after counters_scan. It adds the ephemeral nodes of the log's sessions to the table. */
void snapshot_hints_apply(const SnapshotTree *snapshot, Spool *spool, Counters *counters);
