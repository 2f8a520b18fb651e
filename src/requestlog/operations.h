/* What the operations of a log do, whichever of their many opcodes recorded them. */
#pragma once

#include "protocol/codes.h"

typedef enum {
    EFFECT_UNSUPPORTED, /* the log lacks what it takes to send it, such as the ACL of a SetACL */
    EFFECT_READ,
    EFFECT_LIST,
    EFFECT_CHECK,
    EFFECT_CREATE,
    EFFECT_SET,
    EFFECT_REMOVE,
    EFFECT_SYNC,
    EFFECT_MULTI,
    EFFECT_CLOSE,
} Effect;

Effect operation_effect(int64_t op_num);

/* Whether it may stand in a MultiRead, or in a Multi. */
bool operation_fits_multi_read(int64_t op_num);
bool operation_fits_multi(int64_t op_num);
