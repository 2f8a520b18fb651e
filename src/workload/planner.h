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
} Step;

/* Reused from request to request, so that it allocates only while it grows. */
typedef struct {
    Flight flight;
    Step *steps;
    size_t step_count, step_capacity;
    Buffer paths;
} Plan;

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
    Share *shares;
    NameSequence names;
} Planner;

/* The workload's paths must be resolved. */
Planner *planner_create(Workload *workload, size_t worker_index);
void planner_destroy(Planner *planner);

/* Fills the plan's steps, and its flight's `kind` and `wants_replies`. */
bool planner_next(Planner *planner, Plan *plan, Error *error);

/* Takes the result in the plan's flight. */
Verdict planner_settle(Planner *planner, const Plan *plan, Error *error);

static inline Bytes plan_path(const Plan *plan, const Step *step)
{
    return (Bytes){step->fixed_path ? step->fixed_path : plan->paths.data + step->path_offset,
                   step->path_bytes};
}

/* Gives a sequential create the path that the server made. False if it cannot be that step's. */
bool plan_name_step(Plan *plan, Step *step, Bytes created);

/* Whether the step's path must be taken from the reply, because its node will be used again. */
static inline bool step_awaits_name(const Step *step)
{
    const RequestSpec *spec = step->spec;
    return step->kind == KIND_CREATE && spec->create_flags & CREATE_SEQUENTIAL && spec->created &&
           spec->created->is_dynamic;
}

/* The step to blame for the flight's error. */
static inline const Step *plan_failed_step(const Plan *plan)
{
    return &plan->steps[plan->flight.failed_entry < plan->step_count ? plan->flight.failed_entry
                                                                     : 0];
}
