#include "commands/snapshot_summary.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"

enum { SUBTREE_LEVELS = 3, SHOWN_SUBTREES = 15, SHOWN_PATH_BYTES = 200 };

typedef struct {
    UT_hash_handle hh; /* its key is the path */
    uint64_t nodes, bytes;
} Subtree;

typedef struct {
    uint64_t nodes, ephemerals, value_bytes, path_bytes;
    size_t depth;
    const SnapshotNode *largest, *widest;
    Subtree *subtrees;
    Arena arena;
} TreeSummary;

static void add_to_subtree(TreeSummary *summary, Bytes root, const SnapshotNode *node)
{
    Subtree *subtree;
    HASH_FIND(hh, summary->subtrees, root.data, root.size, subtree);
    if (!subtree) {
        subtree = arena_alloc(&summary->arena, sizeof *subtree);
        HASH_ADD_KEYPTR(hh, summary->subtrees, root.data, root.size, subtree);
    }
    subtree->nodes++;
    subtree->bytes += node->data.size;
}

/* Below the top level, a node without children is no subtree to speak of. */
static void add_node(TreeSummary *summary, const SnapshotNode *node)
{
    Bytes path = node->path;
    size_t depth = 0;
    for (size_t end = 1; end <= path.size; end++) {
        if (end < path.size && path.data[end] != '/')
            continue;
        if (++depth <= SUBTREE_LEVELS && (end < path.size || node->child_count || depth == 1))
            add_to_subtree(summary, (Bytes){path.data, end}, node);
    }
    summary->nodes++;
    summary->ephemerals += snapshot_node_is_ephemeral(node);
    summary->value_bytes += node->data.size;
    summary->path_bytes += path.size;
    summary->depth = depth > summary->depth ? depth : summary->depth;
    if (!summary->largest || node->data.size > summary->largest->data.size)
        summary->largest = node;
    if (!summary->widest || node->child_count > summary->widest->child_count)
        summary->widest = node;
}

static int compare_by_size(const Subtree *a, const Subtree *b)
{
    if (a->nodes != b->nodes)
        return a->nodes < b->nodes ? 1 : -1;
    int order =
        memcmp(a->hh.key, b->hh.key, a->hh.keylen < b->hh.keylen ? a->hh.keylen : b->hh.keylen);
    return order ? order : a->hh.keylen < b->hh.keylen ? -1 : 1;
}

static void end_line_with_path(Buffer *out, Bytes path)
{
    path.size = path.size < SHOWN_PATH_BYTES ? path.size : SHOWN_PATH_BYTES;
    text_append_printable(out, path);
    buffer_put_u8(out, '\n');
}

static void describe_extremes(TreeSummary *summary, Buffer *out)
{
    buffer_printf(out, "Largest value: %zu bytes, in ", summary->largest->data.size);
    end_line_with_path(out, summary->largest->path);
    buffer_printf(out, "Most children: %d, of ", summary->widest->child_count);
    end_line_with_path(out, summary->widest->path);
    buffer_printf(out, "\nLargest subtrees, of the top %d levels:\n  %10s %14s\n", SUBTREE_LEVELS,
                  "nodes", "bytes");
    HASH_SORT(summary->subtrees, compare_by_size);
    const Subtree *subtree = summary->subtrees;
    for (size_t i = 0; subtree && i < SHOWN_SUBTREES; i++, subtree = subtree->hh.next) {
        buffer_printf(out, "  %10" PRIu64 " %14" PRIu64 "  ", subtree->nodes, subtree->bytes);
        end_line_with_path(out, (Bytes){subtree->hh.key, subtree->hh.keylen});
    }
}

void snapshot_summary_describe(const SnapshotFile *snapshot, Buffer *out)
{
    TreeSummary summary = {0};
    TREE_EACH_NODE (node, &snapshot->image.tree)
        if (node->path.size > 1 && !path_is_system(node->path))
            add_node(&summary, node);
    buffer_printf(out, "Snapshot: ");
    text_append_printable(out, bytes_of(snapshot->name));
    buffer_printf(out,
                  ": %s's format\nNodes: %" PRIu64 ", of which %" PRIu64 " are ephemeral\n"
                  "Bytes: %" PRIu64 " in values, %" PRIu64 " in paths\nDepth: %zu\n",
                  snapshot->server, summary.nodes, summary.ephemerals, summary.value_bytes,
                  summary.path_bytes, summary.depth);
    if (summary.largest && summary.widest)
        describe_extremes(&summary, out);
    HASH_CLEAR(hh, summary.subtrees);
    arena_free(&summary.arena);
}
