/* One request for each path of a list, pipelined on an idle, ready session. */
#pragma once

#include "base/path_list.h"
#include "client/session.h"

typedef struct PathPipeline {
    Session *session;
    const PathList *paths; /* may grow while the pipeline runs */
    Opcode opcode;         /* a Create makes an empty ephemeral node that anyone may read */
    bool as_multi_read;
    const char *verb; /* for the error's text */
    /* Gets the replies in order. Returns false if `code` is a failure, which ends the pipeline. */
    bool (*take)(struct PathPipeline *pipeline, Bytes path, int32_t code, const ReplyBody *body);
    void *context; /* for `take` */
    Error *error;

    /* The pipeline's own. */
    size_t index; /* of the path being taken */
    Buffer taken_path;
    size_t sent, in_flight;
    bool failed;
} PathPipeline;

/* Turns the session's loop until every path is answered. */
bool path_pipeline_run(PathPipeline pipeline);

/* The same for a single path in place of `paths`. */
bool path_pipeline_run_one(PathPipeline pipeline, Bytes path);

/* Whether the code says nothing about the node, because the session or the server has failed. */
static inline bool path_pipeline_is_unanswered(int32_t code)
{
    return error_code_is_session_fault(code) || error_code_is_server_fault(code);
}
