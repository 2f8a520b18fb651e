#include "requestlog/request_batch.h"

#include <stdalign.h>

/* The texts follow the rows, and padding follows the texts. */
typedef struct {
    size_t bytes; /* with all of that */
    size_t row_count;
    uint64_t row_number;
    SessionKey session;
    LogRow rows[];
} CopiedRequest;

void request_batch_put(Buffer *batch, const LogRequest *request)
{
    assert(request->parts == request->head + 1);
    size_t start = batch->size, row_count = 1 + request->part_count;
    buffer_extend(batch, sizeof(CopiedRequest));
    buffer_append(batch, (Bytes){(const uint8_t *)request->head, row_count * sizeof(LogRow)});
    for (const LogRow *row = request->head; row < request->head + row_count; row++) {
        buffer_append(batch, row->path);
        buffer_append(batch, row->data);
        buffer_append(batch, row->path_created);
    }
    buffer_extend(batch, -batch->size % alignof(CopiedRequest));
    *(CopiedRequest *)(batch->data + start) =
        (CopiedRequest){batch->size - start, row_count, request->row_number, request->session};
}

static void point_at(Bytes *text, const uint8_t **at)
{
    text->data = *at;
    *at += text->size;
}

LogRequest request_batch_take(Buffer *batch, size_t *offset)
{
    CopiedRequest *copy = (CopiedRequest *)(batch->data + *offset);
    *offset += copy->bytes;
    const uint8_t *at = (const uint8_t *)(copy->rows + copy->row_count);
    for (LogRow *row = copy->rows; row < copy->rows + copy->row_count; row++) {
        point_at(&row->path, &at);
        point_at(&row->data, &at);
        point_at(&row->path_created, &at);
    }
    return (LogRequest){copy->rows, copy->rows + 1, copy->row_count - 1, copy->row_number,
                        copy->session};
}
