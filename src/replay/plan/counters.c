#include "replay/plan/counters.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/integer.h"

#define NUMBER_LIMIT INT64_C(10000000000)

/* Of a parent of sequential nodes. */
typedef struct {
    /* Found by the scan. */
    int64_t start;
    bool has_numbered_child; /* the log names a child that a sequential create could have made */

    /* Used by the scan alone. */
    int64_t children_created;
    int64_t tentative_start; /* a create that was in flight at `tentative_us` may still lower it */
    int64_t tentative_us;

    int64_t next; /* while naming: the number that the next child gets */
} Counter;

typedef struct {
    Counter *counter;             /* NULL unless the node is the parent of a template */
    uint64_t last_seen_uncreated; /* found by the scan */
    uint64_t created_position;    /* while naming: of the request that created it; 0 for none */
} CounterNode;

/* What only the scan needs of a node. */
typedef struct {
    bool is_numbered; /* its path is a template's with a number */
    bool is_created;  /* by some request scanned so far */
} ScanNode;

typedef struct {
    Counters *counters;
    NodeArray scan_nodes;
} Scan;

static inline CounterNode *counter_node(Counters *counters, const Node *node)
{
    return node_array_at(&counters->counter_nodes, node, sizeof(CounterNode));
}

static inline ScanNode *scan_node(Scan *scan, const Node *node)
{
    return node_array_at(&scan->scan_nodes, node, sizeof(ScanNode));
}

void counters_free(Counters *counters)
{
    node_array_free(&counters->counter_nodes);
    arena_free(&counters->arena);
}

int64_t counters_start_of(Counters *counters, const Node *parent)
{
    const Counter *counter = counter_node(counters, parent)->counter;
    return counter ? counter->start : 0;
}

void counters_avoid_names(Counters *counters, const Node *parent, int64_t next_number)
{
    Counter *counter = counter_node(counters, parent)->counter;
    if (!counter || counter->has_numbered_child)
        return;
    counter->has_numbered_child = true;
    counter->next = counter->start = next_number > 0 ? next_number % NUMBER_LIMIT : 0;
}

uint64_t counters_last_seen_uncreated(Counters *counters, const Node *node)
{
    return counter_node(counters, node)->last_seen_uncreated;
}

/* The number that the path ends with, or -1. */
static int64_t number_of(Bytes path)
{
    int64_t number = 0;
    for (size_t i = SEQUENCE_DIGITS; i; i--) {
        if (path.size <= SEQUENCE_DIGITS || !isdigit(path.data[path.size - i]))
            return -1;
        number = 10 * number + (path.data[path.size - i] - '0');
    }
    return number;
}

/* A template such as "/a/" is a child of /a with an empty name, but "/" is the root itself. */
static const Node *parent_of_template(const Node *template)
{
    return template->parent ? template->parent : template;
}

/* ---- The scan ---- */

static Counter *find_or_add_counter(Counters *counters, const Node *parent)
{
    CounterNode *entry = counter_node(counters, parent);
    if (!entry->counter)
        entry->counter = arena_alloc(&counters->arena, sizeof(Counter));
    return entry->counter;
}

static bool is_numbered(const NodeTable *nodes, Bytes path)
{
    if (number_of(path) < 0)
        return false;
    const Node *template = nodes_find(nodes, (Bytes){path.data, path.size - SEQUENCE_DIGITS});
    return template && template->is_template;
}

static void add_counters(Scan *scan)
{
    Counters *counters = scan->counters;
    for (const Node *node = counters->nodes->all; node; node = node->next) {
        if (node->is_template)
            find_or_add_counter(counters, parent_of_template(node));
        if (is_numbered(counters->nodes, node_path(node))) {
            scan_node(scan, node)->is_numbered = true;
            find_or_add_counter(counters, node->parent)->has_numbered_child = true;
        }
    }
}

/* The node and its ancestors existed at that moment, so their parents' counters had passed them. */
static void note_seen(Scan *scan, const Node *node, uint64_t position, int64_t seen_us)
{
    for (; node->parent && !scan_node(scan, node)->is_created; node = node->parent) {
        counter_node(scan->counters, node)->last_seen_uncreated = position;
        if (!scan_node(scan, node)->is_numbered || scan_node(scan, node->parent)->is_created)
            continue;
        Counter *counter = counter_node(scan->counters, node->parent)->counter;
        int64_t start = number_of(node_path(node)) + 1 - counter->children_created;
        if (start > counter->tentative_start) {
            counter->tentative_start = start;
            counter->tentative_us = seen_us;
        }
    }
}

static void note_created(Scan *scan, const RecordedOp *op, const Recorded *request)
{
    const Node *parent = op->is_sequential ? parent_of_template(op->node) : op->node->parent;
    Counter *counter = parent && !scan_node(scan, parent)->is_created
                           ? counter_node(scan->counters, parent)->counter
                           : NULL;
    if (counter) {
        counter->children_created++;
        if (request->request_us < counter->tentative_us && !op->created)
            counter->tentative_start--; /* the node that was seen may be this very one */
        else
            counter->start = integer_max(counter->start, counter->tentative_start);
    }
    if (op->created)
        note_seen(scan, op->created, request->position, 0);
    if (!op->is_sequential || op->created)
        scan_node(scan, op->created ? op->created : op->node)->is_created = true;
}

static void scan_request(Scan *scan, const Recorded *request)
{
    for (const RecordedOp *op = request->ops; op < request->ops + request->op_count; op++) {
        Precondition needs = recorded_op_precondition(op, op->result);
        if (needs.node == NODE_PRESENT)
            note_seen(scan, op->node, request->position, request->response_us);
        if (needs.parent == NODE_PRESENT)
            note_seen(scan, op->node->parent, request->position, request->response_us);
        if (op->effect == EFFECT_CREATE && op->opcode != OP_CREATE_IF_NOT_EXISTS &&
            recorded_takes_effect(request))
            note_created(scan, op, request);
    }
}

bool counters_scan(Counters *counters, Spool *spool, Error *error)
{
    counters->nodes = &spool->nodes;
    Scan scan = {.counters = counters};
    add_counters(&scan);
    Recorded request = {0};
    ReadStatus status = spool_rewind(spool, error) ? READ_OK : READ_FAILED;
    while (status == READ_OK && (status = spool_next(spool, &request, error)) == READ_OK)
        scan_request(&scan, &request);
    recorded_free(&request);
    node_array_free(&scan.scan_nodes);
    for (const Node *node = spool->nodes.all; node; node = node->next) {
        Counter *counter = counter_node(counters, node)->counter;
        if (counter)
            counter->next = counter->start = integer_max(counter->start, counter->tentative_start);
    }
    return status == READ_END;
}

/* ---- Naming ---- */

static Node *intern_numbered(NodeTable *nodes, const Node *template, int64_t number)
{
    Buffer path = {0};
    buffer_append(&path, node_path(template));
    buffer_printf(&path, "%010" PRId64, number % NUMBER_LIMIT);
    Node *node = nodes_intern(nodes, buffer_bytes(&path));
    buffer_free(&path);
    return node;
}

static void name_create(Counters *counters, const Recorded *request, RecordedOp *op)
{
    const Node *parent = parent_of_template(op->node);
    Counter *counter = counter_node(counters, parent)->counter;
    assert(op->node->is_template && counter);
    bool takes_effect = recorded_takes_effect(request);
    if (op->created && takes_effect)
        counter->next = integer_max(counter->next, number_of(node_path(op->created)));
    /* A create that is rolled back can have any name that is free. */
    int64_t number = takes_effect ? counter->next : NUMBER_LIMIT - 1 - (op - request->ops);
    op->node = op->created ? op->created : intern_numbered(counters->nodes, op->node, number);
    /*
     * The server may choose the name only if nothing will need it. The clean-up needs the names of
     * top-level nodes, and the substitute for RemoveRecursive those of a whole subtree.
     */
    op->is_sequential =
        !counter->has_numbered_child && parent->parent && !node_is_in_removed_subtree(parent);
}

/* A CreateIfNotExists surely creates its node only if the parent is newer than that node. */
static bool surely_creates(Counters *counters, const RecordedOp *op)
{
    const Node *parent = op->node->parent;
    if (op->opcode != OP_CREATE_IF_NOT_EXISTS)
        return op->effect == EFFECT_CREATE;
    return parent && counter_node(counters, op->node)->created_position <
                         counter_node(counters, parent)->created_position;
}

static void count_create(Counters *counters, const Node *node, uint64_t position)
{
    CounterNode *entry = counter_node(counters, node);
    Counter *of_parent = node->parent ? counter_node(counters, node->parent)->counter : NULL;
    entry->created_position = position;
    if (of_parent)
        of_parent->next++;
    if (entry->counter)
        entry->counter->next = 0;
}

void counters_name_creates(Counters *counters, Recorded *request)
{
    bool takes_effect = recorded_takes_effect(request);
    for (RecordedOp *op = request->ops; op < request->ops + request->op_count; op++) {
        if (op->effect == EFFECT_REMOVE && takes_effect)
            counter_node(counters, op->node)->created_position = 0;
        if (!surely_creates(counters, op))
            continue;
        if (op->is_sequential)
            name_create(counters, request, op);
        if (takes_effect)
            count_create(counters, op->node, request->position);
    }
}
