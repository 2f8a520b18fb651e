#include "client/tree_scan.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "client/path_pipeline.h"
#include "client/subtree.h"

/*
 * Ephemeral nodes tend to lie deep, beside long queues and lists of parts. So the walk goes depth
 * first, and puts off all but a sample of each node's children until nothing else is left.
 */
enum { SAMPLED_CHILDREN = 32, PATHS_PER_ROUND = 1000 };

typedef struct {
    TreeScan *scan;
    PathList sampled, deferred; /* both are stacks of paths to list */
    PathList unreadable;
} Walk;

static uint64_t node_limit(const TreeScan *scan)
{
    if (scan->unexpected_ephemeral.size == 0)
        return scan->is_brief ? TREE_SCAN_MAX_NODES_IF_BRIEF : TREE_SCAN_MAX_NODES;
    return scan->stops_at_unexpected_ephemeral ? 0 : TREE_SCAN_MAX_NODES_IF_BRIEF;
}

static bool is_expected(const TreeScan *scan, Bytes path, Stat stat)
{
    return scan->is_expected && scan->is_expected(scan->context, path, stat);
}

void tree_scan_note_ephemeral(TreeScan *scan, Bytes path, Stat stat)
{
    bool fits = is_expected(scan, path, stat);
    Buffer *first = fits ? &scan->expected_ephemeral : &scan->unexpected_ephemeral;
    if (first->size == 0)
        buffer_append(first, path);
    scan->has_unexpected_node |= !fits;
}

static void count_node(TreeScan *scan, Bytes path, Stat stat)
{
    if (stat_is_ephemeral(stat))
        tree_scan_note_ephemeral(scan, path, stat);
    else if (!scan->has_unexpected_node)
        scan->has_unexpected_node = !is_expected(scan, path, stat);
    scan->node_count++;
}

static bool is_left_out(const TreeScan *scan, Bytes path)
{
    return (scan->skipped && path_list_sorted_contains(scan->skipped, path)) ||
           (scan->is_ignored && scan->is_ignored(path));
}

static bool take_listing(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    Walk *walk = pipeline->context;
    if (code == ZNOAUTH)
        path_list_add(&walk->unreadable, path);
    if (code != ZOK)
        return code == ZNOAUTH || code == ZNONODE;
    Cursor names = {.rest = body->names.items};
    for (uint32_t i = 0; i < body->names.count; i++) {
        Bytes name = wire_take_string(&names);
        PathList *stack = i < SAMPLED_CHILDREN ? &walk->sampled : &walk->deferred;
        if (stack->count < TREE_SCAN_MAX_NODES)
            path_list_add_child(stack, path, name);
        else
            walk->scan->is_cut_short = true;
    }
    count_node(walk->scan, path, body->stat);
    return true;
}

/* Their children stay hidden, but most servers tell anyone whether a node is ephemeral. */
static bool count_unreadable(Walk *walk, Session *session, Error *error)
{
    NodeStatus *statuses = subtree_read_status(session, &walk->unreadable, error);
    if (!statuses)
        return false;
    for (size_t i = 0; i < walk->unreadable.count; i++)
        count_node(walk->scan, path_list_get(&walk->unreadable, i), statuses[i].stat);
    walk->scan->unreadable_count += walk->unreadable.count;
    path_list_clear(&walk->unreadable);
    free(statuses);
    return true;
}

static void fill_round(Walk *walk, PathList *round)
{
    path_list_clear(round);
    while (round->count < PATHS_PER_ROUND && (walk->sampled.count || walk->deferred.count)) {
        PathList *stack = walk->sampled.count ? &walk->sampled : &walk->deferred;
        Bytes path = path_list_get(stack, stack->count - 1);
        if (!is_left_out(walk->scan, path))
            path_list_add(round, path);
        path_list_remove(stack, stack->count - 1);
    }
}

bool tree_scan_run(TreeScan *scan, Session *session, const PathList *roots, Error *error)
{
    Walk walk = {.scan = scan};
    PathList round = {0};
    path_list_add_all(&walk.sampled, roots);
    PathPipeline pipeline = {.session = session,
                             .paths = &round,
                             .opcode = OP_LIST, /* its reply has the node's own Stat too */
                             .verb = "list",
                             .take = take_listing,
                             .context = &walk,
                             .error = error};
    bool ok = true;
    for (fill_round(&walk, &round); ok && round.count; fill_round(&walk, &round)) {
        if (scan->node_count >= node_limit(scan)) {
            scan->is_cut_short = true;
            break;
        }
        ok = (scan->is_brief || !interrupt_received() || error_set(error, "interrupted")) &&
             path_pipeline_run(pipeline) && count_unreadable(&walk, session, error);
    }
    path_list_free(&round);
    path_list_free(&walk.sampled);
    path_list_free(&walk.deferred);
    path_list_free(&walk.unreadable);
    return ok;
}

void tree_scan_free(TreeScan *scan)
{
    buffer_free(&scan->unexpected_ephemeral);
    buffer_free(&scan->expected_ephemeral);
}
