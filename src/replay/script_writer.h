/*
 * Appends steps to a script. It gives each session a slot, and makes a step wait for the earlier
 * steps of other slots on the same node or its parent, if either creates or removes it.
 */
#pragma once

#include "replay/recorded.h"
#include "replay/script.h"

/* Start zeroed but for `script`, whose file is open, and `origin_us`. */
typedef struct {
    Script *script;
    int64_t origin_us;
    Buffer out, ops;
    StepHeader header;
    Error error;
    bool failed;

    struct Slot *slots;
    size_t slot_capacity;
    uint32_t first_free, last_free, free_count;
    uint32_t *awaited; /* the slots that the open step depends on */
    size_t awaited_count, awaited_capacity;

    int64_t *offsets_us; /* of the last window of steps, by their number */

    struct Reading *readings; /* a ring with running indexes from 1 */
    size_t reading_capacity;
    uint64_t oldest_reading, reading_count;
} ScriptWriter;

/* Whether the next new session should get a used slot, and none is free. */
bool script_writer_wants_slot(const ScriptWriter *writer);

/* Opens a step on the session. `cause` is the recorded request that it is or serves. */
void script_writer_begin(ScriptWriter *writer, RecordedSession *session, const Recorded *cause,
                         StepRole role, Opcode opcode);
void script_writer_add_op(ScriptWriter *writer, const ScriptOp *op);

/* The open step depends on whether the node exists, or changes that. */
void script_writer_read(ScriptWriter *writer, Node *node);
void script_writer_change(ScriptWriter *writer, Node *node);

/* After a Close, the session's slot is free for another. */
void script_writer_end(ScriptWriter *writer, RecordedSession *session);

/* Frees the writer. False if any write has failed. */
bool script_writer_finish(ScriptWriter *writer, Error *error);
