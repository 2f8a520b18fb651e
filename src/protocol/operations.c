#include "protocol/operations.h"

#include "base/text.h"

Effect operation_effect(int64_t opcode)
{
    return operation_of(opcode)->effect;
}

OpKind operation_kind(int64_t opcode)
{
    return operation_of(opcode)->kind;
}

bool operation_fits_multi_read(int64_t opcode)
{
    return operation_of(opcode)->multi == OP_MULTI_READ;
}

bool operation_fits_multi(int64_t opcode)
{
    return operation_of(opcode)->multi == OP_MULTI;
}

bool operation_differs_from_substitute(Opcode opcode)
{
    const Operation *operation = operation_of(opcode);
    return operation->translations[0].got != operation->translations[0].meant;
}

const char *opcode_name(int64_t opcode)
{
    return operation_of(opcode)->name;
}

bool opcode_from_name(Bytes name, int32_t *opcode)
{
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        *opcode = OPERATIONS[i].opcode;
        if (text_is_word_by_letter(name, OPERATIONS[i].name, 0))
            return true;
    }
    return false;
}

bool opcode_from_any_name(Bytes name, int32_t *opcode)
{
    if (opcode_from_name(name, opcode))
        return true;
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        *opcode = OPERATIONS[i].opcode;
        if (OPERATIONS[i].zookeeper_name && text_is_word(name, OPERATIONS[i].zookeeper_name))
            return true;
    }
    return false;
}

const char *op_kind_name(OpKind kind)
{
    assert(kind < KIND_COUNT);
    return operation_of_kind(kind)->name;
}

bool op_kind_from_name(const char *name, OpKind *kind)
{
    for (OpKind candidate = 0; candidate < KIND_COUNT; candidate++) {
        if (strcmp(name, op_kind_name(candidate)) == 0) {
            *kind = candidate;
            return true;
        }
    }
    return false;
}
