#include "requestlog/operations.h"

Effect operation_effect(int64_t op_num)
{
    switch (op_num) {
    case OP_GET:
    case OP_EXISTS:
    case OP_GET_ACL:
        return EFFECT_READ;
    case OP_LIST:
    case OP_SIMPLE_LIST:
    case OP_FILTERED_LIST:
    case OP_LIST_WITH_DATA:
    case OP_LIST_RECURSIVE:
        return EFFECT_LIST;
    case OP_CHECK:
    case OP_CHECK_STAT:
    case OP_CHECK_NOT_EXISTS:
        return EFFECT_CHECK;
    case OP_CREATE:
    case OP_CREATE2:
    case OP_CREATE_CONTAINER:
    case OP_CREATE_TTL:
    case OP_CREATE_IF_NOT_EXISTS:
        return EFFECT_CREATE;
    case OP_SET:
        return EFFECT_SET;
    case OP_REMOVE:
    case OP_TRY_REMOVE:
    case OP_REMOVE_RECURSIVE:
        return EFFECT_REMOVE;
    case OP_SYNC:
        return EFFECT_SYNC;
    case OP_MULTI:
    case OP_MULTI_READ:
        return EFFECT_MULTI;
    case OP_CLOSE:
        return EFFECT_CLOSE;
    default:
        return EFFECT_UNSUPPORTED;
    }
}

bool operation_fits_multi_read(int64_t op_num)
{
    Effect effect = operation_effect(op_num);
    return (effect == EFFECT_READ || effect == EFFECT_LIST) && op_num != OP_GET_ACL;
}

bool operation_fits_multi(int64_t op_num)
{
    Effect effect = operation_effect(op_num);
    return effect >= EFFECT_CHECK && effect <= EFFECT_REMOVE;
}
