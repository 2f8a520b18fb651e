#include "client/subtree.h"

#include <stdlib.h>

#include "base/memory.h"
#include "client/path_pipeline.h"

typedef struct {
    PathList *found, *refused;
    const PathFilter *filter;
} Listing;

static bool take_children(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    const Listing *listing = pipeline->context;
    PathList *found = listing->found;
    for (Cursor names = {.rest = body->names.items}; names.rest.size;) {
        path_list_add_child(found, path, wire_take_string(&names));
        Bytes child = path_list_get(found, found->count - 1);
        if (listing->filter && !listing->filter->accepts(listing->filter->context, child)) {
            path_list_add(listing->refused, child);
            path_list_remove(found, found->count - 1);
        }
    }
    return code == ZOK;
}

bool subtree_list_children(Session *session, Bytes parent, PathList *children, Error *error)
{
    PathPipeline pipeline = {.session = session,
                             .opcode = dialect_list_opcode(session->dialect, false),
                             .verb = "list",
                             .take = take_children,
                             .context = &(Listing){.found = children},
                             .error = error};
    bool ok = path_pipeline_run_one(pipeline, parent);
    path_list_sort(children);
    return ok;
}

static bool take_children_if_any(PathPipeline *pipeline, Bytes path, int32_t code,
                                 const ReplyBody *body)
{
    return take_children(pipeline, path, code, body) || code == ZNONODE;
}

bool subtree_add_descendants(Session *session, PathList *nodes, const PathFilter *filter,
                             PathList *refused, Error *error)
{
    bool as_multi_read = dialect_can_multi_read(session->dialect, false);
    return path_pipeline_run(
        (PathPipeline){.session = session,
                       .paths = nodes,
                       .opcode = dialect_list_opcode(session->dialect, as_multi_read),
                       .as_multi_read = as_multi_read,
                       .verb = "list",
                       .take = take_children_if_any,
                       .context = &(Listing){nodes, refused, filter},
                       .error = error});
}

static PathPipeline exists_pipeline(Session *session, const PathList *paths, void *context,
                                    Error *error)
{
    return (PathPipeline){.session = session,
                          .paths = paths,
                          .opcode = OP_EXISTS,
                          .verb = "find",
                          .context = context,
                          .error = error};
}

static bool take_success(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    (void)pipeline, (void)path, (void)body;
    return code == ZOK;
}

bool subtree_require(Session *session, Bytes path, Error *error)
{
    PathPipeline pipeline = exists_pipeline(session, NULL, NULL, error);
    pipeline.take = take_success;
    return path_pipeline_run_one(pipeline, path);
}

static bool means_existing(int32_t code)
{
    return code == ZOK || code == ZNOAUTH;
}

static bool take_status(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    (void)path;
    NodeStatus *statuses = pipeline->context;
    statuses[pipeline->index] = (NodeStatus){means_existing(code), body->stat};
    return !path_pipeline_is_unanswered(code);
}

NodeStatus *subtree_read_status(Session *session, const PathList *paths, Error *error)
{
    NodeStatus *statuses = memory_zeroed(paths->count, sizeof *statuses);
    PathPipeline pipeline = exists_pipeline(session, paths, statuses, error);
    pipeline.take = take_status;
    if (path_pipeline_run(pipeline))
        return statuses;
    free(statuses);
    return NULL;
}

static bool take_existing(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    (void)body;
    if (means_existing(code))
        path_list_add(pipeline->context, path);
    return !path_pipeline_is_unanswered(code);
}

bool subtree_select_existing(Session *session, const PathList *paths, PathList *existing,
                             Error *error)
{
    PathPipeline pipeline = exists_pipeline(session, paths, existing, error);
    pipeline.take = take_existing;
    return path_pipeline_run(pipeline);
}

static bool take_ttl_answer(PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body)
{
    (void)path, (void)body;
    *(bool *)pipeline->context = code == ZNONODE;
    return !path_pipeline_is_unanswered(code);
}

/* ZooKeeper says that the feature is off before it looks for the parent, which is missing here. */
bool subtree_ask_for_ttl(Session *session, bool *has_ttl, Error *error)
{
    *has_ttl = false;
    return !dialect_has_containers_and_ttl(session->dialect) ||
           path_pipeline_run_one((PathPipeline){.session = session,
                                                .opcode = OP_CREATE_TTL,
                                                .verb = "ask for a time to live at",
                                                .take = take_ttl_answer,
                                                .context = has_ttl,
                                                .error = error},
                                 bytes_of("/keeper-bench-absent/ttl"));
}
