/* --setup-nodes-snapshot-path: the tree that a log starts from, as a file to boot a server with. */
#pragma once

#include "replay/copies.h"
#include "replay/plan/start_tree.h"
#include "snapshot/snapshot.h"

/* `format_name` may be NULL. Tells the user what it found. NULL on failure. */
Snapshot *snapshot_job_load(const char *directory, const char *format_name, Error *error);

/* Adds the tree and, if that changes anything, writes a new file, unless `is_dry_run`. */
bool snapshot_job_write(Snapshot *snapshot, const StartTree *tree, const Copies *copies,
                        bool is_dry_run, Error *error);
