#include "protocol/request.h"

enum { ALL_PERMISSIONS = 31 };

uint8_t *request_put_create(Buffer *out, Bytes path, size_t data_bytes, Acl acl, CreateFlags flags)
{
    request_put_string(out, path);
    buffer_put_be32(out, (int32_t)data_bytes);
    size_t data_offset = out->size;
    buffer_extend(out, data_bytes);
    buffer_put_be32(out, 1); /* ACL entries */
    buffer_put_be32(out, ALL_PERMISSIONS);
    request_put_string(out, acl == ACL_OPEN ? bytes_of("world") : bytes_of("auth"));
    request_put_string(out, acl == ACL_OPEN ? bytes_of("anyone") : bytes_of(""));
    buffer_put_be32(out, (int32_t)flags);
    return out->data + data_offset;
}

static void put_multi_header(Buffer *out, Opcode opcode, bool done)
{
    uint8_t *at = buffer_extend(out, 9);
    store_be32(at, (uint32_t)opcode);
    at[4] = done;
    store_be32(at + 5, UINT32_MAX); /* the error field, unused in a request */
}

void request_put_multi_entry(Buffer *out, Opcode opcode)
{
    put_multi_header(out, opcode, false);
}

void request_put_multi_end(Buffer *out)
{
    put_multi_header(out, OP_ERROR, true);
}

void request_put_auth(Buffer *out, Bytes identity)
{
    buffer_put_be32(out, 0); /* type, unused */
    request_put_string(out, bytes_of("digest"));
    request_put_string(out, identity);
}
