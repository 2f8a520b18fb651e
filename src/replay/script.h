/*
 * The plan as a temporary file of steps, in the order of play. It holds all that playing needs,
 * for any kind of server, so the model can be freed before the clock starts.
 */
#pragma once

#include "base/path.h"
#include "protocol/operations.h"

/* In place of a result that the log does not tell, or that only says the session failed. */
#define NO_RESULT INT32_MIN

typedef enum {
    STEP_REQUEST,
    STEP_REPAIR,      /* unmeasured and counted */
    STEP_HOUSEKEEPING /* unmeasured, such as a session's opening, or a Close that frees a slot */
} StepRole;

/* Followed by the dependencies, each a uint32_t distance back, and then the operations. */
typedef struct {
    uint32_t bytes; /* with this header */
    uint32_t slot;  /* a connection, which serves one recorded session after another */
    uint64_t row_number;
    int64_t offset_us;  /* from the first request of the log */
    int64_t latency_us; /* as recorded; negative if unknown */
    int32_t opcode;
    int32_t result; /* as recorded, or NO_RESULT */
    uint32_t dependency_count;
    uint16_t role;
    bool changes_root; /* one of its operations passes script_op_changes_root */
    /* The containers in a row that it needs, from its node up, or from the parent of a create. */
    uint8_t container_levels;
} StepHeader;

enum {
    SCRIPT_FLAG_WATCH = 1,
    SCRIPT_FLAG_EPHEMERAL = 2,
    SCRIPT_FLAG_SEQUENTIAL = 4,
    SCRIPT_FLAG_FAILS_BY_DESIGN = 8,  /* send a version or node limit that makes it fail */
    SCRIPT_FLAG_SYSTEM_PATH = 16,     /* the path is the server's own, so no prefix applies */
    SCRIPT_FLAG_FINDS_NODE = 32,      /* of a system path: the recorded server had it */
    SCRIPT_FLAG_CHANGES_NOTHING = 64, /* it is expected to create and remove nothing */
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
    Bytes substitute_paths;
    int64_t argument; /* a time to live in milliseconds, or the mode of a watch */
} ScriptOp;

/* Whether it creates or removes one of the log's top-level nodes. */
static inline bool script_op_changes_root(const ScriptOp *op)
{
    Effect effect = operation_effect(op->opcode);
    return (effect == EFFECT_CREATE || effect == EFFECT_REMOVE) &&
           !(op->flags & SCRIPT_FLAG_CHANGES_NOTHING) &&
           path_top_level(op->path).size == op->path.size;
}

static inline void script_put_op(Buffer *out, const ScriptOp *op)
{
    buffer_put_leb128(out, (uint32_t)op->opcode);
    buffer_put_u8(out, op->flags);
    buffer_put_sized(out, op->path);
    buffer_put_sized(out, op->data);
    buffer_put_sized(out, op->substitute_paths);
    buffer_put_zigzag(out, op->argument);
}

static inline ScriptOp script_take_op(Cursor *in)
{
    ScriptOp op;
    op.opcode = (Opcode)cursor_leb128(in);
    op.flags = cursor_u8(in);
    op.path = cursor_sized(in);
    op.data = cursor_sized(in);
    op.substitute_paths = cursor_sized(in);
    op.argument = cursor_zigzag(in);
    return op;
}

typedef struct {
    int fd;
    uint64_t bytes;
    uint64_t step_count, repair_count;
    size_t slot_count;
    size_t window_steps; /* no dependency reaches further back */
    bool has_ttl;        /* some step creates a node with a time to live */
} Script;
