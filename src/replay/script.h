/*
 * The plan as a temporary file of steps, in the order of play. It holds all that playing needs,
 * for any kind of server, so the model can be freed before the clock starts.
 */
#pragma once

#include "codec/stream.h"
#include "protocol/codes.h"

/* Lets the stream take the file as it is, whatever the first step looks like. */
#define SCRIPT_MAGIC "script\n\n"

/* In place of a result that the log does not tell, or that only says the session failed. */
#define NO_RESULT INT32_MIN

typedef enum {
    STEP_REQUEST,
    STEP_REPAIR,      /* unmeasured and counted */
    STEP_HOUSEKEEPING /* unmeasured, such as a Close that frees the slot of a finished session */
} StepRole;

/* Followed by the dependencies, each a uint32_t distance back, and then the operations. */
typedef struct {
    uint32_t bytes; /* with this header */
    uint32_t slot;  /* a place for one session after another */
    uint64_t row_number;
    int64_t offset_us;  /* from the first request of the log */
    int64_t latency_us; /* as recorded; negative if unknown */
    int32_t opcode;
    int32_t result; /* as recorded, or NO_RESULT */
    uint32_t dependency_count;
    uint32_t role;
} StepHeader;

enum {
    OP_WATCHES = 1,
    OP_EPHEMERAL = 2,
    OP_SEQUENTIAL = 4,
    OP_FAILS_BY_DESIGN = 8,  /* send a version, or a node limit, that cannot hold */
    OP_IS_SYSTEM = 16,       /* the path is the server's own, so no prefix applies */
    OP_FINDS_NODE = 32,      /* of a system path: the recorded server had it */
    OP_CHANGES_NOTHING = 64, /* by the model; it matters to Keeper's lenient operations */
};

typedef struct {
    Opcode opcode;
    uint8_t flags;
    Bytes path, data;
    /*
     * Sized paths for servers that lack the opcode. For RemoveRecursive, the descendants, deepest
     * first; for CheckNotExists, the first node on the way down that should be absent, if one could
     * be created there.
     */
    Bytes helpers;
} ScriptOp;

static inline void script_put_op(Buffer *out, const ScriptOp *op)
{
    buffer_put_leb128(out, (uint32_t)op->opcode);
    buffer_put_u8(out, op->flags);
    buffer_put_sized(out, op->path);
    buffer_put_sized(out, op->data);
    buffer_put_sized(out, op->helpers);
}

static inline ScriptOp script_take_op(Cursor *in)
{
    ScriptOp op;
    op.opcode = (Opcode)cursor_leb128(in);
    op.flags = cursor_u8(in);
    op.path = cursor_sized(in);
    op.data = cursor_sized(in);
    op.helpers = cursor_sized(in);
    return op;
}

typedef struct {
    int fd; /* -1 once a player has taken it */
    uint64_t step_count, repair_count;
    size_t slot_count;
    size_t window_steps; /* no dependency reaches further back */
} Script;
