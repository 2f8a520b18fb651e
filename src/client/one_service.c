#include "client/one_service.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/random.h"
#include "client/batch.h"
#include "client/path_pipeline.h"
#include "client/subtree.h"

/* A Sync does not always suffice: ZooKeeper's leader answers it before applying what it has. */
#define CATCH_UP_NS (1 * NS_PER_SECOND)
#define RETRY_PAUSE_NS (50 * NS_PER_MS)

enum { MAX_COMPARED_NODES = 100 };

/* What the first endpoint says of some nodes. Another must agree, down to the times of creation. */
typedef struct {
    bool is_probe;
    PathList paths;
    NodeStatus *statuses;
} ReferenceNodes;

static bool take_code(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    (void)path, (void)body;
    *(int32_t *)pipeline->context = code;
    return !path_pipeline_is_unanswered(code);
}

/* A refusal is no failure; it goes to `code`. */
static bool ask(Session *session, Opcode opcode, const char *verb, Bytes path, int32_t *code,
                Error *error)
{
    return path_pipeline_run_one((PathPipeline){.session = session,
                                                .opcode = opcode,
                                                .verb = verb,
                                                .take = take_code,
                                                .context = code,
                                                .error = error},
                                 path);
}

/* A service that was started from a copy of another's data passes this weaker test. */
static bool list_top_levels(Pool *pool, PathList *paths, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < pool->endpoints->count; i++) {
        if (pool_is_down(pool, i))
            continue;
        size_t limit = paths->count + MAX_COMPARED_NODES;
        PathList listed = {0};
        ok = subtree_list_children(pool_first_session(pool, i), bytes_of("/"), &listed, error);
        for (size_t k = 0; k < listed.count && paths->count < limit; k++)
            path_list_add(paths, path_list_get(&listed, k));
        path_list_free(&listed);
    }
    path_list_sort_unique(paths);
    return ok &&
           ask(pool_setup_session(pool), OP_SYNC, "sync", bytes_of("/"), &(int32_t){0}, error);
}

static bool compare(Session *session, const ReferenceNodes *reference, bool *agrees, Error *error)
{
    NodeStatus *found = subtree_read_status(session, &reference->paths, error);
    if (!found)
        return false;
    *agrees = true;
    for (size_t i = 0; i < reference->paths.count; i++) {
        NodeStatus wanted = reference->statuses[i];
        bool may_have_changed = !reference->is_probe && (stat_is_ephemeral(wanted.stat) ||
                                                         stat_is_ephemeral(found[i].stat));
        *agrees &= may_have_changed || (found[i].exists == wanted.exists &&
                                        found[i].stat.ctime_ms == wanted.stat.ctime_ms);
    }
    free(found);
    return true;
}

static bool await_agreement(Session *session, const ReferenceNodes *reference, bool *agrees,
                            Error *error)
{
    if (!compare(session, reference, agrees, error))
        return false;
    for (int64_t end_ns = clock_now_ns() + CATCH_UP_NS; !*agrees && clock_now_ns() < end_ns;) {
        int32_t ignored;
        if (!ask(session, OP_SYNC, "sync", path_list_get(&reference->paths, 0), &ignored, error) ||
            !compare(session, reference, agrees, error))
            return false;
        if (!*agrees)
            io_loop_turn_for(session->link.loop, RETRY_PAUSE_NS);
    }
    return true;
}

static bool ask_the_others(Pool *pool, const ReferenceNodes *reference, Buffer *foreign,
                           Error *error)
{
    for (size_t i = pool_setup_session(pool)->home->index + 1;
         i < pool->endpoints->count && reference->paths.count; i++) {
        bool agrees;
        if (pool_is_down(pool, i))
            continue;
        if (interrupt_received())
            return error_set(error, "interrupted");
        if (!await_agreement(pool_first_session(pool, i), reference, &agrees, error))
            return false;
        if (!agrees)
            buffer_printf(foreign, "%s%s", foreign->size ? ", " : "",
                          pool->endpoints->items[i].label);
    }
    return true;
}

bool one_service_find_foreign(Pool *pool, Buffer *foreign, Error *error)
{
    if (pool->endpoints->count == 1)
        return true;
    Session *first = pool_setup_session(pool);
    char *probe = memory_format(PROBE_NODE_PREFIX "%016" PRIx64, random_fresh_seed());
    ReferenceNodes reference = {0};
    int32_t code = ZOK;
    bool ok = ask(first, OP_CREATE, "create", bytes_of(probe), &code, error);
    reference.is_probe = ok && code == ZOK;
    if (reference.is_probe)
        path_list_add(&reference.paths, bytes_of(probe));
    else
        ok = ok && list_top_levels(pool, &reference.paths, error);
    ok = ok && (reference.statuses = subtree_read_status(first, &reference.paths, error)) &&
         ask_the_others(pool, &reference, foreign, error);
    if (reference.is_probe) /* if this fails, the node goes with its session */
        ask(first, OP_REMOVE, "remove", bytes_of(probe), &code, &(Error){""});
    path_list_free(&reference.paths);
    free(reference.statuses);
    free(probe);
    return ok;
}

bool one_service_place_marker(Pool *pool, char **marker, Error *error)
{
    Session *session = pool_setup_session(pool);
    *marker = memory_format(PROBE_NODE_PREFIX "%016" PRIx64, random_fresh_seed());
    Batcher batcher;
    batcher_start(&batcher, session, OP_CREATE, error);
    batcher_create(&batcher, bytes_of(*marker), bytes_of(""));
    batcher_finish(&batcher);
    if (batcher.first_error != ZOK && !error_code_is_session_fault(batcher.first_error)) {
        free(*marker);
        *marker = NULL;
    }
    return batcher.first_error == ZOK;
}

bool one_service_remove_marker(Session *session, const char *marker, Error *error)
{
    int32_t code = ZOK;
    return ask(session, OP_REMOVE, "remove", bytes_of(marker), &code, error) &&
           (code == ZOK || code == ZNONODE ||
            batch_describe_failure(session, "remove", bytes_of(marker), code, error));
}
