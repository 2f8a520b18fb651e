#include "replay/script_writer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    /* Up to here each session has a slot of its own. ZooKeeper takes 60 connections an address. */
    UNSHARED_SLOTS = 48,
    WRITE_STEP_BYTES = 256 << 10,
};

typedef struct Slot {
    int64_t last_offset_us;
    uint64_t awaited_step; /* by the open step; 0 for none */
    uint32_t next_free;
} Slot;

typedef struct Reading {
    uint64_t step;
    uint64_t previous; /* of the same node, since it last changed */
    uint32_t slot;
} Reading;

static uint64_t open_step(const ScriptWriter *writer)
{
    return writer->script->step_count;
}

/* The player keeps a window of steps, so one that has left it is done. */
static bool is_surely_done(const ScriptWriter *writer, uint64_t step)
{
    return step + writer->script->window_steps <= open_step(writer);
}

bool script_writer_wants_slot(const ScriptWriter *writer)
{
    return writer->script->slot_count >= UNSHARED_SLOTS && writer->free_count == 0;
}

static uint32_t take_slot(ScriptWriter *writer)
{
    size_t *count = &writer->script->slot_count;
    if (*count >= UNSHARED_SLOTS && writer->free_count) {
        uint32_t slot = writer->first_free;
        writer->first_free = writer->slots[slot].next_free;
        writer->free_count--;
        return slot;
    }
    writer->slots = memory_grow(writer->slots, &writer->slot_capacity, *count + 1, sizeof(Slot));
    writer->slots[*count] = (Slot){0};
    return (uint32_t)(*count)++;
}

static void free_slot(ScriptWriter *writer, uint32_t slot)
{
    *(writer->free_count++ ? &writer->slots[writer->last_free].next_free : &writer->first_free) =
        slot;
    writer->last_free = slot;
}

void script_writer_begin(ScriptWriter *writer, RecordedSession *session, const Recorded *cause,
                         StepRole role, Opcode opcode)
{
    if (!session->has_slot)
        session->slot = take_slot(writer);
    session->has_slot = true;
    writer->script->step_count++;
    writer->script->repair_count += role == STEP_REPAIR;
    writer->ops.size = writer->awaited_count = 0;
    writer->header = (StepHeader){0};
    writer->header.slot = session->slot;
    writer->header.row_number = cause->row_number;
    writer->header.offset_us = clock_later(0, cause->request_us - writer->origin_us);
    writer->header.latency_us =
        cause->request_us && cause->response_us && cause->result != NO_RESULT
            ? cause->response_us - cause->request_us
            : -1;
    writer->header.opcode = opcode;
    writer->header.result = role == STEP_REQUEST ? cause->result : NO_RESULT;
    writer->header.role = role;
}

void script_writer_add_op(ScriptWriter *writer, const ScriptOp *op)
{
    script_put_op(&writer->ops, op);
}

/* A slot runs in order, so only the last of its steps need be waited for. */
static void await_step(ScriptWriter *writer, uint64_t step, uint32_t slot)
{
    if (step == 0 || slot == writer->header.slot || is_surely_done(writer, step))
        return;
    uint64_t *awaited = &writer->slots[slot].awaited_step;
    if (*awaited == 0) {
        writer->awaited = memory_grow(writer->awaited, &writer->awaited_capacity,
                                      writer->awaited_count + 1, sizeof slot);
        writer->awaited[writer->awaited_count++] = slot;
    }
    *awaited = step > *awaited ? step : *awaited;
}

static Reading *reading_at(const ScriptWriter *writer, uint64_t index)
{
    return index > writer->oldest_reading
               ? &writer->readings[index & (writer->reading_capacity - 1)]
               : NULL;
}

static void make_room_for_reading(ScriptWriter *writer)
{
    while (writer->oldest_reading < writer->reading_count &&
           is_surely_done(writer, reading_at(writer, writer->oldest_reading + 1)->step))
        writer->oldest_reading++;
    if (writer->reading_count - writer->oldest_reading < writer->reading_capacity)
        return;
    size_t capacity = writer->reading_capacity ? 2 * writer->reading_capacity : 1024;
    Reading *larger = memory_zeroed(capacity, sizeof *larger);
    for (uint64_t i = writer->oldest_reading + 1; i <= writer->reading_count; i++)
        larger[i & (capacity - 1)] = *reading_at(writer, i);
    free(writer->readings);
    writer->readings = larger;
    writer->reading_capacity = capacity;
}

void script_writer_read(ScriptWriter *writer, Node *node)
{
    await_step(writer, node->writer_step, node->writer_slot);
    make_room_for_reading(writer);
    *reading_at(writer, ++writer->reading_count) =
        (Reading){open_step(writer), node->last_reader, writer->header.slot};
    node->last_reader = writer->reading_count;
}

void script_writer_change(ScriptWriter *writer, Node *node)
{
    await_step(writer, node->writer_step, node->writer_slot);
    for (const Reading *reading = reading_at(writer, node->last_reader); reading;
         reading = reading_at(writer, reading->previous))
        await_step(writer, reading->step, reading->slot);
    node->last_reader = 0;
    node->writer_step = open_step(writer);
    node->writer_slot = writer->header.slot;
    if (node->parent)
        script_writer_read(writer, node->parent);
}

static void write_out(ScriptWriter *writer)
{
    writer->failed =
        writer->failed ||
        !file_write_temporary(writer->script->fd, buffer_bytes(&writer->out), &writer->error);
    writer->out.size = 0;
}

/* A step is not due before what it must follow, or the plan's own waits would count as latency. */
static void settle_offset(ScriptWriter *writer)
{
    size_t window = writer->script->window_steps;
    if (!writer->offsets_us)
        writer->offsets_us = memory_zeroed(window, sizeof *writer->offsets_us);
    Slot *slot = &writer->slots[writer->header.slot];
    int64_t offset_us = clock_later(writer->header.offset_us, slot->last_offset_us);
    for (size_t i = 0; i < writer->awaited_count; i++)
        offset_us = clock_later(
            offset_us, writer->offsets_us[writer->slots[writer->awaited[i]].awaited_step % window]);
    writer->header.offset_us = slot->last_offset_us =
        writer->offsets_us[open_step(writer) % window] = offset_us;
}

void script_writer_end(ScriptWriter *writer, RecordedSession *session)
{
    StepHeader *header = &writer->header;
    header->dependency_count = (uint32_t)writer->awaited_count;
    header->bytes =
        (uint32_t)(sizeof *header + sizeof(uint32_t) * writer->awaited_count + writer->ops.size);
    settle_offset(writer);
    buffer_append(&writer->out, (Bytes){(const uint8_t *)header, sizeof *header});
    for (size_t i = 0; i < writer->awaited_count; i++) {
        uint64_t *step = &writer->slots[writer->awaited[i]].awaited_step;
        store_le32(buffer_extend(&writer->out, 4), (uint32_t)(open_step(writer) - *step));
        *step = 0;
    }
    buffer_append(&writer->out, buffer_bytes(&writer->ops));
    if (writer->out.size >= WRITE_STEP_BYTES)
        write_out(writer);
    if (header->opcode == OP_CLOSE) {
        free_slot(writer, session->slot);
        session->has_slot = false;
    }
}

bool script_writer_finish(ScriptWriter *writer, Error *error)
{
    write_out(writer);
    buffer_free(&writer->out);
    buffer_free(&writer->ops);
    free(writer->slots);
    free(writer->awaited);
    free(writer->readings);
    free(writer->offsets_us);
    if (writer->failed)
        *error = writer->error;
    return !writer->failed;
}
