#include "protocol/reply.h"

void reply_put(Buffer *out, Opcode opcode, const ReplyBody *body)
{
    BodyLayout layout = operation_of(opcode)->reply;
    assert(layout);
    size_t size = 0;
    REPLY_FIELDS(LAYOUT_ADD_SIZE)
    uint8_t *start = buffer_extend(out, size);
    size = 0;
    REPLY_FIELDS(LAYOUT_STORE)
}

/* Every reply passes here. With a case for each opcode, only its own length checks remain. */
ALWAYS_INLINE void skip_body(Cursor *cursor, Opcode opcode)
{
#define SKIP_CASE(id, ...)                                                                         \
    case OP_##id:                                                                                  \
        reply_take(cursor, OP_##id);                                                               \
        break;
    switch (opcode) {
        OPERATION_TABLE(SKIP_CASE, SKIP_CASE)
    default:
        cursor_fail(cursor);
    }
}

/* ZooKeeper gives a failed entry the type -1 and repeats the error; Keeper's reads do neither. */
void reply_put_multi_entry(Buffer *out, Opcode opcode, int32_t error)
{
    multi_put_header(out, (MultiHeader){.opcode = opcode, .error = error});
    if (opcode == OP_ERROR)
        buffer_put_be32(out, error);
}

bool reply_take_multi_entry(Cursor *cursor, MultiEntry *entry)
{
    MultiHeader header = multi_take_header(cursor);
    if (header.is_end)
        return false;
    if (header.opcode == OP_ERROR)
        header.error = cursor_be32(cursor);
    *entry = (MultiEntry){header.opcode, header.error, cursor->rest};
    if (header.opcode != OP_ERROR && header.error == ZOK)
        skip_body(cursor, header.opcode);
    entry->body.size -= cursor->rest.size;
    return !cursor->failed;
}

/* In a failed Multi, entries after the one that failed say ZRUNTIMEINCONSISTENCY, those before it
 * ZOK. */
static void examine_multi(Cursor *cursor, Reply *reply)
{
    MultiEntry entry;
    for (uint32_t index = 0; reply_take_multi_entry(cursor, &entry); index++) {
        bool is_cause =
            entry.error != ZOK && (reply->error == ZOK || (reply->error == ZRUNTIMEINCONSISTENCY &&
                                                           entry.error != ZRUNTIMEINCONSISTENCY));
        if (is_cause) {
            reply->error = entry.error;
            reply->failed_entry = index;
        }
    }
}

bool reply_examine(Reply *reply)
{
    Cursor cursor = {.rest = reply->body};
    if (reply->opcode == OP_MULTI || reply->opcode == OP_MULTI_READ)
        examine_multi(&cursor, reply);
    else
        skip_body(&cursor, reply->opcode);
    return !cursor.failed;
}
