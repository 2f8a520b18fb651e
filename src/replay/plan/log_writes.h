/* The nodes that a log's requests may write, whatever results it records for them. */
#pragma once

#include "base/path_list.h"
#include "replay/plan/node_array.h"

enum {
    TARGET_CREATED = 1, /* by a request or a repair */
    TARGET_CHANGED = 2, /* set or removed, by a request that could succeed */
    TARGET_REMOVED = 4, /* by such a request, or by a repair */
};

/* For each node, the TARGET_ flags of the steps written so far. A zeroed one is empty. */
typedef struct {
    NodeArray flags;
} WriteTargets;

void write_targets_mark(WriteTargets *targets, const Node *node, unsigned flags);
void write_targets_free(WriteTargets *targets);

/* All lists are sorted, and no path has a prefix. A zeroed one is empty. */
typedef struct {
    PathList roots; /* the top-level nodes of all that is written */
    PathList created;
    PathList templates; /* sequential creates append their number to these */
    PathList changed;   /* set or removed */
    PathList cleared;   /* removed recursively; none lies below another */
    PathList removed;   /* by a request, a repair or the server */
} LogWrites;

/* Once the script is written. */
void log_writes_collect(LogWrites *writes, const NodeTable *nodes, WriteTargets *targets);
void log_writes_free(LogWrites *writes);

bool log_writes_may_create(const LogWrites *writes, Bytes path);
bool log_writes_may_remove(const LogWrites *writes, Bytes path);
