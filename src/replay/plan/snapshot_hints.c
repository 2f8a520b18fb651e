#include "replay/plan/snapshot_hints.h"

#include <stdlib.h>

static int compare_by_id(const void *left, const void *right)
{
    int64_t a = (*(RecordedSession *const *)left)->key.id,
            b = (*(RecordedSession *const *)right)->key.id;
    return (a > b) - (a < b);
}

static void hand_out_ephemerals(const SnapshotTree *snapshot, Spool *spool)
{
    size_t count = 0;
    RecordedSession **by_id = memory_zeroed(HASH_COUNT(spool->sessions), sizeof(RecordedSession *));
    for (RecordedSession *session = spool->sessions; session; session = session->hh.next)
        by_id[count++] = session;
    qsort(by_id, count, sizeof(RecordedSession *), compare_by_id);
    RecordedSession wanted, *key = &wanted;
    Error ignored;
    TREE_EACH_NODE (known, snapshot) {
        wanted.key.id = known->ephemeral_owner;
        RecordedSession **owner =
            snapshot_node_is_ephemeral(known) && known->path.size > 1
                ? bsearch(&key, by_id, count, sizeof(RecordedSession *), compare_by_id)
                : NULL;
        if (!owner || path_is_system(known->path) || !nodes_check_path(known->path, &ignored))
            continue;
        InheritedNode *added = arena_alloc(&spool->nodes.arena, sizeof *added);
        *added = (InheritedNode){nodes_intern(&spool->nodes, known->path), (*owner)->inherited};
        (*owner)->inherited = added;
    }
    free(by_id);
}

void snapshot_hints_apply(const SnapshotTree *snapshot, Spool *spool, Counters *counters)
{
    hand_out_ephemerals(snapshot, spool);
    for (Node *node = spool->nodes.all; node; node = node->next) {
        const SnapshotNode *known = tree_find(snapshot, node_path(node));
        if (!known)
            continue;
        node->may_vanish |= known->ephemeral_owner || known->has_ttl;
        if (known->child_count)
            counters_avoid_names(counters, node, known->counter);
    }
}
