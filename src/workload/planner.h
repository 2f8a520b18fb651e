/*
 * One worker's choices: which request comes next, on which paths, and what its result means for
 * the paths that the worker holds. It knows nothing of sessions or bytes on the wire.
 */
#pragma once

#include "engine/source.h"
#include "workload/workload.h"

/* A single operation, alone or as an entry of a multi. */
typedef struct {
    const RequestSpec *spec;
    const uint8_t *fixed_path; /* NULL: the path is in the plan's `paths` */
    uint32_t path_offset, path_bytes;
    uint32_t share_position; /* where a path from a dynamic set stood when it was drawn */
    OpKind kind;             /* that of `spec`, or KIND_REMOVE */
    bool watch;
    bool has_fresh_name; /* a create whose name this run has never used */
    bool may_vanish;     /* its path, or a create's parent */
} PlannedOp;

/* Reused from request to request, so that it allocates only while it grows. */
typedef struct {
    Request request;
    PlannedOp *ops; /* `only_op`, until it needs room for more; so a plan must not move */
    size_t op_count, op_capacity;
    Buffer paths;
    PlannedOp only_op;
} Plan;

void plan_free(Plan *plan);

/* A worker's part of a dynamic set. */
typedef struct {
    PathList paths; /* acknowledged, and not being removed */
    size_t foreign; /* the first so many of them were there before, and must stay */
    size_t creating;
    size_t target;    /* under keep_count */
    int64_t fed_zxid; /* of the latest create among `paths` */
} Share;

typedef struct {
    Random random;
    Workload *workload;
    NameSequence names;
    Share shares[]; /* one for each dynamic set */
} Planner;

/* The workload's paths must be resolved. */
Planner *planner_create(Workload *workload, size_t worker_index);
void planner_destroy(Planner *planner);

/* Fills the plan's ops, and its request's `kind` and `wants_replies`. */
bool planner_next(Planner *planner, Plan *plan, Error *error);

/* Takes the result in the plan's request. */
RequestOutcome planner_complete(Planner *planner, const Plan *plan, Error *error);

static inline Bytes plan_path(const Plan *plan, const PlannedOp *op)
{
    return (Bytes){op->fixed_path ? op->fixed_path : plan->paths.data + op->path_offset,
                   op->path_bytes};
}

/* Gives a sequential create the path that the server made. False if it cannot be that op's. */
bool plan_set_created_path(Plan *plan, PlannedOp *op, Bytes created);

/* Whether the op's path must be taken from the reply, because its node will be used again. */
static inline bool planned_op_awaits_name(const PlannedOp *op)
{
    const RequestSpec *spec = op->spec;
    return op->kind == KIND_CREATE && spec->create_flags & CREATE_SEQUENTIAL && spec->created &&
           spec->created->is_dynamic;
}

/* The op to blame for the request's error. */
static inline const PlannedOp *plan_failed_op(const Plan *plan)
{
    return &plan->ops[plan->request.failed_entry < plan->op_count ? plan->request.failed_entry : 0];
}
