#include "protocol/wire.h"

/* Permissions (31 is all of them), then scheme and id, each after its length. */
static const uint8_t OPEN_ENTRY[] = "\0\0\0\37"
                                    "\0\0\0\5world"
                                    "\0\0\0\6anyone";
static const uint8_t CREATOR_ENTRY[] = "\0\0\0\37"
                                       "\0\0\0\4auth"
                                       "\0\0\0\0";

const WireList ACL_OPEN = {1, {OPEN_ENTRY, sizeof OPEN_ENTRY - 1}};
const WireList ACL_CREATOR = {1, {CREATOR_ENTRY, sizeof CREATOR_ENTRY - 1}};

void wire_store_stat(uint8_t *at, Stat stat)
{
    wire_store_i64(at, stat.czxid);
    wire_store_i64(at + 8, stat.mzxid);
    wire_store_i64(at + 16, stat.ctime_ms);
    wire_store_i64(at + 24, stat.mtime_ms);
    wire_store_i32(at + 32, stat.version);
    wire_store_i32(at + 36, stat.cversion);
    wire_store_i32(at + 40, stat.aversion);
    wire_store_i64(at + 44, stat.ephemeral_owner);
    store_be32(at + 52, stat.data_bytes);
    store_be32(at + 56, stat.child_count);
    wire_store_i64(at + 60, stat.pzxid);
}

void wire_put_string(Buffer *out, Bytes text)
{
    buffer_put_be32(out, (int32_t)text.size);
    buffer_append(out, text);
}

void wire_put_stat(Buffer *out, Stat stat)
{
    wire_store_stat(buffer_extend(out, STAT_BYTES), stat);
}

void wire_put_acl_entry(Buffer *out, AclEntry entry)
{
    buffer_put_be32(out, entry.permissions);
    wire_put_string(out, entry.scheme);
    wire_put_string(out, entry.id);
}
