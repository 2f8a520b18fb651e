#include "workload/planner.h"

#include <stdlib.h>

#include "base/integer.h"
#include "config/tree.h"

/* A fresh name exists only by rare chance, unless an earlier run with this seed left it. */
enum { MAX_NAME_ATTEMPTS = 1000, MAX_FRESH_COLLISIONS_IN_A_ROW = 8 };

/* The server's counter is a signed 32-bit number, padded to ten characters. */
enum { MAX_SEQUENCE_BYTES = 11 };

typedef enum { PLANNED, NO_PATH, NO_NAME } Planning;

/* One attempt to plan a request. */
typedef struct {
    Planner *planner;
    Plan *plan;
    /* Draw from the dynamic sets as they started, because this worker's shares are all empty. */
    bool as_started;
    const RequestSpec *stuck; /* the entry that gave NO_NAME */
} Draft;

Planner *planner_create(Workload *workload, size_t worker_index)
{
    size_t workers = workload->worker_count;
    /* Names and starting paths are dealt out to the workers of all shards. */
    size_t place = worker_index * workload->shard.count + workload->shard.index;
    size_t places = workers * workload->shard.count;
    Planner *planner =
        memory_isolated(1, sizeof *planner + workload->sets.dynamic_count * sizeof(Share));
    *planner = (Planner){.random = random_stream(shard_seed(workload->shard, workload->seed),
                                                 STREAM_REQUESTS, worker_index),
                         .workload = workload,
                         .names = {.key = random_stream(workload->seed, STREAM_NAMES, 0).state,
                                   .offset = place,
                                   .stride = places}};
    for (const PathSet *set = workload->sets.all; set; set = set->next) {
        if (!set->is_dynamic)
            continue;
        Share *share = &planner->shares[set->share_index];
        for (size_t i = place; i < set->paths.count; i += places)
            path_list_add(&share->paths, path_list_get(&set->paths, i));
        share->foreign = set->is_foreign ? share->paths.count : 0;
        share->target = set->keep_count
                            ? set->keep_count / workers + (worker_index < set->keep_count % workers)
                            : share->paths.count;
    }
    return planner;
}

void planner_destroy(Planner *planner)
{
    for (size_t i = 0; i < planner->workload->sets.dynamic_count; i++)
        path_list_free(&planner->shares[i].paths);
    free(planner);
}

static Share *share_of_created(Planner *planner, const RequestSpec *spec)
{
    return spec->created && spec->created->is_dynamic ? &planner->shares[spec->created->share_index]
                                                      : NULL;
}

/* ---- Choosing ---- */

static inline const PathList *visible_paths(const Draft *draft, const PathSet *set)
{
    return set->is_dynamic && !draft->as_started ? &draft->planner->shares[set->share_index].paths
                                                 : &set->paths;
}

typedef struct {
    const PathSet *set; /* NULL if all are empty */
    size_t position;
    Bytes path;
} Drawn;

/* `may_skew` is a constant in each caller, so plain requests do not even test for zipf. */
static inline Drawn draw_path(const Draft *draft, const PathGetter *getter, bool may_skew)
{
    size_t total = 0;
    for (size_t i = 0; i < getter->count; i++)
        total += visible_paths(draft, getter->sets[i])->count;
    Random *random = &draft->planner->random;
    size_t index = may_skew && getter->zipf.exponent > 0 ? zipf_draw(&getter->zipf, random, total)
                                                         : random_below(random, total);
    for (size_t i = 0; i < getter->count; i++) {
        const PathList *paths = visible_paths(draft, getter->sets[i]);
        if (index < paths->count)
            return (Drawn){getter->sets[i], index, path_list_get(paths, index)};
        index -= paths->count;
    }
    return (Drawn){0};
}

OFF_PATH static void grow_ops(Plan *plan)
{
    if (!plan->ops) {
        plan->ops = &plan->only_op;
        plan->op_capacity = 1;
        return;
    }
    PlannedOp first = plan->ops[0], *allocated = plan->ops == &plan->only_op ? NULL : plan->ops;
    plan->ops = memory_grow(allocated, &plan->op_capacity, plan->op_count + 1, sizeof first);
    plan->ops[0] = first;
}

void plan_free(Plan *plan)
{
    if (plan->ops != &plan->only_op)
        free(plan->ops);
    buffer_free(&plan->paths);
}

static inline void add_op(Plan *plan, PlannedOp op)
{
    if (plan->op_count == plan->op_capacity)
        grow_ops(plan);
    plan->ops[plan->op_count++] = op;
}

/* For a path that is not fixed: it stands in the plan's `paths` from `offset` to the end. */
static void add_op_with_own_path(Plan *plan, PlannedOp op, size_t offset)
{
    op.path_offset = (uint32_t)offset;
    op.path_bytes = (uint32_t)(plan->paths.size - offset);
    add_op(plan, op);
}

/* Creates in flight count as present, or a deep pipeline would overshoot. One path always stays. */
static bool should_remove(Planner *planner, const RequestSpec *spec, const Share *share)
{
    if (!share || share->paths.count == share->foreign)
        return false;
    if (!spec->keeps_count)
        return random_chance(&planner->random, spec->remove_factor);
    size_t size = share->paths.count + share->creating;
    return size > 1 &&
           (size == share->target ? random_chance(&planner->random, 0.5) : size > share->target);
}

/* The path leaves the share at once, so no later request or entry can remove it again. */
static void plan_remove(Draft *draft, const RequestSpec *spec, Share *share)
{
    size_t index =
        share->foreign + random_below(&draft->planner->random, share->paths.count - share->foreign);
    size_t offset = draft->plan->paths.size;
    buffer_append(&draft->plan->paths, path_list_get(&share->paths, index));
    path_list_remove(&share->paths, index);
    add_op_with_own_path(
        draft->plan, (PlannedOp){.spec = spec, .kind = KIND_REMOVE, .may_vanish = true}, offset);
}

/* Appends a name to the path that starts at `offset`. False if that path is known to be taken. */
static bool append_name(Planner *planner, const RequestSpec *spec, Buffer *paths, size_t offset,
                        bool *is_fresh)
{
    size_t length = integer_getter_draw(spec->name_length, &planner->random);
    uint8_t *name = buffer_extend(paths, length);
    if (spec->create_flags & CREATE_SEQUENTIAL) { /* the counter makes it unique */
        random_text(&planner->random, name, length);
        return true;
    }
    if (length > MAX_SHORT_NAME_LENGTH) {
        *is_fresh = name_sequence_next(&planner->names, &planner->random, name, length);
        return true;
    }
    random_text(&planner->random, name, length);
    return short_names_claim(&planner->workload->short_names,
                             bytes_after(buffer_bytes(paths), offset));
}

OFF_PATH HOT_PATH static Planning plan_create(Draft *draft, const RequestSpec *spec)
{
    Share *share = share_of_created(draft->planner, spec);
    if (should_remove(draft->planner, spec, share)) {
        plan_remove(draft, spec, share);
        return PLANNED;
    }
    Buffer *paths = &draft->plan->paths;
    size_t offset = paths->size;
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        Drawn parent = draw_path(draft, &spec->paths, true);
        if (!parent.set)
            return NO_PATH;
        path_append_parent(paths, parent.path);
        PlannedOp op = {.spec = spec, .kind = KIND_CREATE, .may_vanish = parent.set->may_vanish};
        if (append_name(draft->planner, spec, paths, offset, &op.has_fresh_name)) {
            add_op_with_own_path(draft->plan, op, offset);
            draft->plan->request.wants_replies |= planned_op_awaits_name(&op);
            if (share)
                share->creating++;
            return PLANNED;
        }
        paths->size = offset;
    }
    draft->stuck = spec;
    return NO_NAME;
}

static inline Planning plan_access(Draft *draft, const RequestSpec *spec, bool may_skew)
{
    Drawn drawn = draw_path(draft, &spec->paths, may_skew);
    if (!drawn.set)
        return NO_PATH;
    Bytes path = drawn.path;
    PlannedOp op = {.spec = spec,
                    .kind = spec->kind,
                    .watch = random_chance(&draft->planner->random, spec->watch_probability),
                    .may_vanish = drawn.set->may_vanish};
    if (drawn.set->is_dynamic) {
        op.share_position = (uint32_t)drawn.position;
        buffer_append(&draft->plan->paths, path);
        add_op_with_own_path(draft->plan, op, draft->plan->paths.size - path.size);
    } else {
        op.fixed_path = path.data;
        op.path_bytes = (uint32_t)path.size;
        add_op(draft->plan, op);
    }
    return PLANNED;
}

OFF_PATH static Planning plan_special_access(Draft *draft, const RequestSpec *spec)
{
    draft->plan->request.wants_replies |= spec->kind == KIND_EXISTS;
    return plan_access(draft, spec, true);
}

static Planning plan_multi(Draft *draft, const RequestSpec *spec);

static inline Planning plan_entry(Draft *draft, const RequestSpec *spec)
{
    if (spec->is_plain)
        return plan_access(draft, spec, false);
    if (request_spec_is_multi(spec))
        return plan_multi(draft, spec);
    return spec->kind == KIND_CREATE ? plan_create(draft, spec) : plan_special_access(draft, spec);
}

/* An entry that has no path at the moment yields to the next one. */
static inline Planning plan_from_mix(Draft *draft, const RequestMix *mix,
                                     const RequestSpec **chosen)
{
    size_t index = request_mix_draw(mix, &draft->planner->random);
    for (size_t left = mix->count; left; left--) {
        *chosen = &mix->entries[index];
        Planning planning = plan_entry(draft, *chosen);
        if (planning != NO_PATH)
            return planning;
        index = index + 1 == mix->count ? 0 : index + 1;
    }
    return NO_PATH;
}

OFF_PATH static Planning plan_multi(Draft *draft, const RequestSpec *spec)
{
    bool is_drawn = spec->size.max > 0;
    size_t size =
        is_drawn ? integer_getter_draw(spec->size, &draft->planner->random) : spec->parts.count;
    for (size_t i = 0; i < size; i++) {
        const RequestSpec *part;
        if ((is_drawn ? plan_from_mix(draft, &spec->parts, &part)
                      : plan_entry(draft, &spec->parts.entries[i])) == NO_NAME)
            return NO_NAME;
    }
    return draft->plan->op_count ? PLANNED : NO_PATH;
}

static bool fail_for_names(const RequestSpec *spec, unsigned attempts, const char *advice,
                           Error *error)
{
    return error_set(error, "%s:%u: %s: Failed to generate unique path after %u attempts; %s",
                     spec->source->origin, spec->source->line, spec->source->name, attempts,
                     advice);
}

bool planner_next(Planner *planner, Plan *plan, Error *error)
{
    plan->op_count = plan->paths.size = 0;
    Draft draft = {.planner = planner, .plan = plan};
    const RequestSpec *chosen = NULL;
    Planning planning;
    while ((planning = plan_from_mix(&draft, &planner->workload->requests, &chosen)) == NO_PATH &&
           !draft.as_started)
        draft.as_started = true;
    if (planning == NO_NAME)
        return fail_for_names(draft.stuck, MAX_NAME_ATTEMPTS, "raise name_length", error);
    if (planning == NO_PATH)
        return error_set(
            error, "PathGetter has no paths after initialization: every request draws from a "
                   "set that only those requests could fill; add a setup node or an explicit path");
    plan->request.kind = request_spec_is_multi(chosen) ? chosen->kind : plan->ops[0].kind;
    return true;
}

/* ---- Learning from results ---- */

/* The path may be removed later, so a server must not be able to name just any node. */
bool plan_set_created_path(Plan *plan, PlannedOp *op, Bytes created)
{
    if (!bytes_start_with(created, plan_path(plan, op)))
        return false;
    Bytes counter = bytes_after(created, op->path_bytes);
    if (counter.size > MAX_SEQUENCE_BYTES || memchr(counter.data, '/', counter.size))
        return false;
    op->path_offset = (uint32_t)plan->paths.size;
    op->path_bytes = (uint32_t)created.size;
    buffer_append(&plan->paths, created);
    return true;
}

/* A write of unknown outcome leaves its path out of the share and its name taken. */
static void complete_create(Planner *planner, const PlannedOp *op, Bytes path,
                            const Request *request, bool is_culprit)
{
    int32_t error = request->error;
    Workload *workload = planner->workload;
    Share *share = share_of_created(planner, op->spec);
    if (share)
        share->creating--;
    if (error == ZOK) {
        if (atomic_load_explicit(&workload->collisions_in_a_row, memory_order_relaxed))
            workload->collisions_in_a_row = 0;
        if (share) {
            path_list_add(&share->paths, path);
            share->fed_zxid = integer_max(share->fed_zxid, request->zxid);
        }
    } else if (error == ZNODEEXISTS && is_culprit) {
        workload->collisions_in_a_row++;
    } else if (!error_code_is_session_fault(error) &&
               !(op->spec->create_flags & CREATE_SEQUENTIAL)) {
        short_names_release(&workload->short_names, path);
    }
}

static void complete_remove(Planner *planner, const PlannedOp *op, Bytes path, int32_t error,
                            bool is_culprit)
{
    if (error == ZOK || (error == ZNONODE && is_culprit))
        short_names_release(&planner->workload->short_names, path);
    else if (!error_code_is_session_fault(error)) /* refused or rolled back, so still there */
        path_list_add(&share_of_created(planner, op->spec)->paths, path);
}

/*
 * Ephemeral nodes go some time after their session was lost. Left in the share, they would turn
 * ever more requests into cheap misses. A server that has not reached the create proves nothing.
 */
OFF_PATH static void forget_expired(Planner *planner, const PlannedOp *op, Bytes path, int64_t zxid)
{
    const PathGetter *getter = &op->spec->paths;
    size_t position = op->share_position;
    for (size_t i = 0; i < getter->count; i++) {
        if (!getter->sets[i]->has_ephemerals)
            continue;
        Share *share = &planner->shares[getter->sets[i]->share_index];
        if (zxid >= share->fed_zxid && position >= share->foreign &&
            position < share->paths.count &&
            bytes_equal(path_list_get(&share->paths, position), path)) {
            path_list_remove(&share->paths, position);
            short_names_release(&planner->workload->short_names, path);
        }
    }
}

static bool is_own_race(const PlannedOp *op, int32_t error)
{
    switch (error) {
    case ZNONODE:
        return op->may_vanish;
    case ZNODEEXISTS:
        return op->kind == KIND_CREATE;
    case ZNOTEMPTY: /* others can draw parents from any set but a private one */
        return op->kind == KIND_REMOVE && op->spec->created->kind != SET_PRIVATE;
    default:
        return false;
    }
}

RequestOutcome planner_complete(Planner *planner, const Plan *plan, Error *error)
{
    int32_t code = plan->request.error;
    if (code == ZOK && plan->paths.size == 0)
        return REQUEST_SUCCEEDED;
    const PlannedOp *culprit = plan_failed_op(plan);
    for (const PlannedOp *op = plan->ops; op < plan->ops + plan->op_count; op++) {
        if (op->kind == KIND_CREATE)
            complete_create(planner, op, plan_path(plan, op), &plan->request, op == culprit);
        else if (op->kind == KIND_REMOVE)
            complete_remove(planner, op, plan_path(plan, op), code, op == culprit);
    }
    if (code == ZOK)
        return REQUEST_SUCCEEDED;
    if (code == ZNONODE && culprit->kind != KIND_CREATE && culprit->kind != KIND_REMOVE)
        forget_expired(planner, culprit, plan_path(plan, culprit), plan->request.zxid);
    unsigned patience = culprit->has_fresh_name ? MAX_FRESH_COLLISIONS_IN_A_ROW : MAX_NAME_ATTEMPTS;
    if (code == ZNODEEXISTS && planner->workload->collisions_in_a_row >= patience) {
        fail_for_names(culprit->spec, patience,
                       "the nodes exist already; raise name_length, or change the seed if an "
                       "earlier run left them",
                       error);
        return REQUEST_FATAL;
    }
    return is_own_race(culprit, code) ? REQUEST_IGNORED : REQUEST_FAILED;
}
