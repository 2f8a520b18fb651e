#include "replay/plan/script_writer.h"

#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"

/* No slot is reused until there are so many. ZooKeeper takes 60 connections an address. */
enum { UNSHARED_SLOTS = 48 };

typedef struct WriterSlot {
    int64_t last_offset_us;
    uint64_t awaited_step; /* the step of this slot that the open step waits for; 0 for none */
    uint32_t next_free;
} WriterSlot;

/* The steps that a later one may have to wait for. Steps count from 1 here, and 0 is none. */
typedef struct LastUses {
    uint64_t change_step; /* the last to create or remove the node */
    uint32_t change_slot;
    uint64_t last_read; /* the number of the newest NodeRead since then */
} LastUses;

typedef struct NodeRead {
    uint64_t step;
    uint64_t previous; /* the read of the same node before this one, since it last changed */
    uint32_t slot;
} NodeRead;

static bool write_batch(void *context, Buffer *batch, Error *error)
{
    Script *script = context;
    script->bytes += batch->size;
    return file_write_temporary(script->fd, buffer_bytes(batch), error);
}

ScriptWriter script_writer_start(Script *script, int64_t origin_us)
{
    assert(script->fd >= 0 && script->window_steps > 0);
    return (ScriptWriter){
        .script = script, .origin_us = origin_us, .out = batch_queue_create(write_batch, script)};
}

static uint64_t open_step(const ScriptWriter *writer)
{
    return writer->script->step_count;
}

/* The player reads a step only when all that are a whole window before it are done. */
static bool is_surely_done(const ScriptWriter *writer, uint64_t step)
{
    return step + writer->script->window_steps <= open_step(writer);
}

/* ---- Slots ---- */

bool script_writer_needs_free_slot(const ScriptWriter *writer)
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
    writer->slots =
        memory_grow(writer->slots, &writer->slot_capacity, *count + 1, sizeof(WriterSlot));
    writer->slots[*count] = (WriterSlot){0};
    return (uint32_t)(*count)++;
}

static void free_slot(ScriptWriter *writer, uint32_t slot)
{
    *(writer->free_count++ ? &writer->slots[writer->last_free].next_free : &writer->first_free) =
        slot;
    writer->last_free = slot;
}

/* ---- Dependencies ---- */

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

/* NULL for 0, and for a read that was dropped because its step is surely done. */
static NodeRead *read_at(const ScriptWriter *writer, uint64_t number)
{
    return number > writer->reads_dropped ? &writer->reads[number & (writer->read_capacity - 1)]
                                          : NULL;
}

static void make_room_for_read(ScriptWriter *writer)
{
    while (writer->reads_dropped < writer->read_count &&
           is_surely_done(writer, read_at(writer, writer->reads_dropped + 1)->step))
        writer->reads_dropped++;
    if (writer->read_count - writer->reads_dropped < writer->read_capacity)
        return;
    size_t capacity = writer->read_capacity ? 2 * writer->read_capacity : 1024;
    NodeRead *larger = memory_zeroed(capacity, sizeof *larger);
    for (uint64_t i = writer->reads_dropped + 1; i <= writer->read_count; i++)
        larger[i & (capacity - 1)] = *read_at(writer, i);
    free(writer->reads);
    writer->reads = larger;
    writer->read_capacity = capacity;
}

static void add_read(ScriptWriter *writer, LastUses *uses)
{
    assert(writer->has_open_step);
    await_step(writer, uses->change_step, uses->change_slot);
    make_room_for_read(writer);
    *read_at(writer, ++writer->read_count) =
        (NodeRead){open_step(writer), uses->last_read, writer->header.slot};
    uses->last_read = writer->read_count;
}

static void add_change(ScriptWriter *writer, LastUses *uses)
{
    assert(writer->has_open_step);
    await_step(writer, uses->change_step, uses->change_slot);
    for (const NodeRead *read = read_at(writer, uses->last_read); read;
         read = read_at(writer, read->previous))
        await_step(writer, read->step, read->slot);
    *uses = (LastUses){.change_step = open_step(writer), .change_slot = writer->header.slot};
}

static LastUses *last_uses(ScriptWriter *writer, const Node *node)
{
    return node_array_at(&writer->last_uses, node, sizeof(LastUses));
}

void script_writer_read(ScriptWriter *writer, const Node *node)
{
    add_read(writer, last_uses(writer, node));
}

void script_writer_change(ScriptWriter *writer, const Node *node)
{
    add_change(writer, last_uses(writer, node));
    if (node->parent)
        script_writer_read(writer, node->parent);
}

/* The session is treated like a node that these steps read and that its Close changes. */
void script_writer_precede_close(ScriptWriter *writer, RecordedSession *session)
{
    if (!session->close_uses)
        session->close_uses = arena_alloc(&writer->arena, sizeof(LastUses));
    add_read(writer, session->close_uses);
}

/* ---- Steps ---- */

void script_writer_begin(ScriptWriter *writer, RecordedSession *session, const Recorded *cause,
                         StepRole role, Opcode opcode)
{
    assert(!writer->has_open_step);
    writer->has_open_step = true;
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
    if (opcode == OP_CLOSE && session->close_uses)
        add_change(writer, session->close_uses);
}

void script_writer_add_op(ScriptWriter *writer, const ScriptOp *op)
{
    assert(writer->has_open_step);
    writer->header.changes_root |= script_op_changes_root(op);
    writer->script->has_ttl |= op->opcode == OP_CREATE_TTL;
    script_put_op(&writer->ops, op);
}

/* A step is not due before what it must follow, or the plan's own waits would count as latency. */
static void delay_past_dependencies(ScriptWriter *writer)
{
    size_t window = writer->script->window_steps;
    if (!writer->offsets_us)
        writer->offsets_us = memory_zeroed(window, sizeof *writer->offsets_us);
    WriterSlot *slot = &writer->slots[writer->header.slot];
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
    assert(writer->has_open_step && session->has_slot && session->slot == header->slot);
    writer->has_open_step = false;
    header->dependency_count = (uint32_t)writer->awaited_count;
    header->bytes =
        (uint32_t)(sizeof *header + sizeof(uint32_t) * writer->awaited_count + writer->ops.size);
    delay_past_dependencies(writer);
    Buffer *out = batch_queue_batch(writer->out);
    buffer_append(out, (Bytes){(const uint8_t *)header, sizeof *header});
    for (size_t i = 0; i < writer->awaited_count; i++) {
        uint64_t *step = &writer->slots[writer->awaited[i]].awaited_step;
        assert(*step < open_step(writer) && !is_surely_done(writer, *step));
        store_le32(buffer_extend(out, 4), (uint32_t)(open_step(writer) - *step));
        *step = 0;
    }
    buffer_append(out, buffer_bytes(&writer->ops));
    batch_queue_pass_if_full(writer->out); /* script_writer_finish tells of a failure */
    if (header->opcode == OP_CLOSE) {
        free_slot(writer, session->slot);
        session->has_slot = false;
    }
}

bool script_writer_finish(ScriptWriter *writer, Error *error)
{
    assert(!writer->has_open_step);
    node_array_free(&writer->last_uses);
    arena_free(&writer->arena);
    buffer_free(&writer->ops);
    free(writer->slots);
    free(writer->awaited);
    free(writer->reads);
    free(writer->offsets_us);
    return batch_queue_finish(writer->out, error);
}
