/*
 * Appends steps to a script. It gives each session a slot, and makes a step wait for the earlier
 * steps of other slots on the same node or its parent, if either creates or removes it.
 */
#pragma once

#include "base/batch_queue.h"
#include "replay/plan/node_array.h"
#include "replay/plan/recorded.h"
#include "replay/script.h"

typedef struct {
    Script *script;
    int64_t origin_us;
    BatchQueue *out;   /* whose thread writes the file */
    Buffer ops;        /* of the open step */
    StepHeader header; /* of the open step */
    bool has_open_step;

    struct WriterSlot *slots;
    size_t slot_capacity;
    uint32_t first_free, last_free, free_count; /* a queue of slots */
    uint32_t *awaited;                          /* the slots that the open step depends on */
    size_t awaited_count, awaited_capacity;

    int64_t *offsets_us; /* of the last window of steps, by their number */

    NodeArray last_uses;
    Arena arena;            /* of the sessions' `close_uses` */
    struct NodeRead *reads; /* a ring; reads are numbered from 1 */
    size_t read_capacity;
    uint64_t reads_dropped, read_count;
} ScriptWriter;

/* The script's file must be open. The steps' offsets count from `origin_us`. */
ScriptWriter script_writer_start(Script *script, int64_t origin_us);

/* Whether the next new session should get a used slot, and none is free. */
bool script_writer_needs_free_slot(const ScriptWriter *writer);

/* Opens a step on the session. `cause` is the recorded request that it is or serves. */
void script_writer_begin(ScriptWriter *writer, RecordedSession *session, const Recorded *cause,
                         StepRole role, Opcode opcode);
void script_writer_add_op(ScriptWriter *writer, const ScriptOp *op);

/* The open step depends on whether the node exists, or changes that. */
void script_writer_read(ScriptWriter *writer, const Node *node);
void script_writer_change(ScriptWriter *writer, const Node *node);

/* The session's next Close must wait for the open step. */
void script_writer_precede_close(ScriptWriter *writer, RecordedSession *session);

/* After a Close, the session's slot is free for another. */
void script_writer_end(ScriptWriter *writer, RecordedSession *session);

/* Frees the writer. False if any write has failed. */
bool script_writer_finish(ScriptWriter *writer, Error *error);
