#include "replay/missing_containers.h"

void missing_containers_note(MissingContainers *missing, const Step *step)
{
    if (step->request.error != ZNONODE || step->header.result == ZNONODE || missing->levels_left)
        return;
    ScriptOp op = script_take_op(&(Cursor){.rest = step_ops(step)});
    missing->deepest.size = 0;
    buffer_append(&missing->deepest,
                  operation_effect(op.opcode) == EFFECT_CREATE ? path_parent(op.path) : op.path);
    missing->levels_left = step->header.container_levels;
}

void missing_containers_take(MissingContainers *missing, Step *repair)
{
    assert(missing->levels_left);
    ScriptOp op = {.opcode = OP_CREATE_CONTAINER, .path = buffer_bytes(&missing->deepest)};
    for (unsigned levels_up = --missing->levels_left; levels_up; levels_up--)
        op.path = path_parent(op.path);
    repair->header = (StepHeader){.opcode = op.opcode,
                                  .result = NO_RESULT,
                                  .role = STEP_REPAIR,
                                  .changes_root = script_op_changes_root(&op)};
    repair->body.size = 0;
    script_put_op(&repair->body, &op);
}
