/* What `inspect` tells of a snapshot. */
#pragma once

#include "snapshot/snapshot_file.h"

/* Appends printable text. The root and the server's own nodes are not counted. */
void snapshot_summary_describe(const SnapshotFile *snapshot, Buffer *out);
