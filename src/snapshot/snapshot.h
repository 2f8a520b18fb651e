/*
 * Adds nodes to the latest snapshot in a directory and writes the result as a new file, which a
 * ClickHouse Keeper or a ZooKeeper can boot from. No existing file is ever changed or deleted.
 */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* SNAPSHOT_AUTO is the format of the directory's files, else Keeper's. */
typedef enum { SNAPSHOT_AUTO, SNAPSHOT_KEEPER, SNAPSHOT_ZOOKEEPER } SnapshotFormat;

typedef struct Snapshot Snapshot;

/*
 * The directory's latest snapshot, or an empty tree. NULL on failure: a damaged latest file, files
 * of both formats or of the other one, or a place where the result could not be written. For
 * ZooKeeper the directory is the dataDir or its version-2 folder.
 */
Snapshot *snapshot_load(const char *directory, SnapshotFormat format, Error *error);

/* Accepts NULL. */
void snapshot_destroy(Snapshot *snapshot);

/* The file that was loaded, or NULL. */
const char *snapshot_source(const Snapshot *snapshot);

/* Whether the loaded file named the members of a cluster. The new file does not. */
bool snapshot_had_membership(const Snapshot *snapshot);

typedef enum { SNAPSHOT_ADDED, SNAPSHOT_PRESENT, SNAPSHOT_REFUSED } SnapshotAddition;

/*
 * Adds a persistent node that is open to all, and copies both arguments. Parents come first. A
 * node that is present keeps its data. Refused: a path under /keeper or /zookeeper, under an
 * ephemeral or TTL node, or with a missing parent.
 */
SnapshotAddition snapshot_add(Snapshot *snapshot, Bytes path, Bytes data);

/*
 * Called after all additions: the node's next sequential child gets at least `next_number`. True
 * if that changed anything. Each added child has already raised its parent's counter by one.
 */
bool snapshot_raise_counter(Snapshot *snapshot, Bytes path, int64_t next_number);

/*
 * Writes a whole file or none, and creates the directory if it is missing. Returns the new file's
 * path, which the caller frees; NULL on failure.
 */
char *snapshot_write(Snapshot *snapshot, Error *error);
