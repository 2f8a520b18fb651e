#include "base/sorter.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum {
    WRITE_STEP_BYTES = 256 << 10,
    MIN_READ_STEP_BYTES = 4 << 10,
    MAX_READ_STEP_BYTES = 64 << 10
};

typedef struct {
    SortKey key;
    uint32_t size;
    uint32_t offset; /* in `records` */
} Entry;

/*
 * In the file a record has its size, a bit for each part of its key that differs from the previous
 * key of the run, those parts, and then its bytes.
 */
enum { SIZE_BYTES = 4, HEAD_BYTES = SIZE_BYTES + 1, PART_BYTES = 8 };

/* A sorted part of the file, and where a pass stands in it. */
typedef struct {
    uint64_t start, end, position;
    Buffer window;
    size_t taken;
    Entry current;
} Run;

struct Sorter {
    size_t memory_bytes;
    Buffer records;
    Entry *entries;
    size_t entry_count, entry_capacity, next_entry;
    bool is_in_order;
    bool was_rewound;

    int fd; /* -1 while all is in memory */
    uint64_t file_bytes;
    Run *runs;
    size_t run_count, run_capacity;
    Run **heap; /* the runs that have a current record, smallest first */
    size_t heap_size;
    bool top_was_returned;
};

static inline int compare_keys(const SortKey *a, const SortKey *b)
{
    for (size_t i = 0; i < COUNT_OF(a->parts); i++)
        if (a->parts[i] != b->parts[i])
            return a->parts[i] < b->parts[i] ? -1 : 1;
    return 0;
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    int order = compare_keys(&a->key, &b->key);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

Sorter *sorter_create(size_t memory_bytes)
{
    Sorter *sorter = memory_zeroed(1, sizeof *sorter);
    *sorter = (Sorter){.memory_bytes = memory_bytes, .is_in_order = true, .fd = -1};
    return sorter;
}

static void free_entries(Sorter *sorter)
{
    buffer_free(&sorter->records);
    free(sorter->entries);
    sorter->entries = NULL;
    sorter->entry_capacity = 0;
}

void sorter_destroy(Sorter *sorter)
{
    if (!sorter)
        return;
    free_entries(sorter);
    for (size_t i = 0; i < sorter->run_count; i++)
        buffer_free(&sorter->runs[i].window);
    free(sorter->runs);
    free(sorter->heap);
    if (sorter->fd >= 0)
        close(sorter->fd);
    free(sorter);
}

static void sort_entries(Sorter *sorter)
{
    if (!sorter->is_in_order)
        qsort(sorter->entries, sorter->entry_count, sizeof(Entry), compare_entries);
    sorter->is_in_order = true;
}

static void put_head(Buffer *out, const Entry *entry, const SortKey *previous)
{
    size_t start = out->size;
    store_le32(buffer_extend(out, HEAD_BYTES), entry->size);
    unsigned changed_parts = 0;
    for (size_t i = 0; i < COUNT_OF(previous->parts); i++) {
        if (entry->key.parts[i] == previous->parts[i])
            continue;
        changed_parts |= 1U << i;
        store_le64(buffer_extend(out, PART_BYTES), (uint64_t)entry->key.parts[i]);
    }
    out->data[start + SIZE_BYTES] = (uint8_t)changed_parts;
}

OFF_PATH static bool write_run(Sorter *sorter, Error *error)
{
    if (sorter->fd < 0 && (sorter->fd = file_open_temporary(error)) < 0)
        return false;
    sort_entries(sorter);
    Run run = {.start = sorter->file_bytes};
    Buffer out = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < sorter->entry_count; i++) {
        const Entry *entry = &sorter->entries[i];
        put_head(&out, entry, i ? &entry[-1].key : &(SortKey){0});
        buffer_append(&out, (Bytes){sorter->records.data + entry->offset, entry->size});
        if (out.size >= WRITE_STEP_BYTES || i + 1 == sorter->entry_count) {
            ok = file_write_temporary(sorter->fd, buffer_bytes(&out), error);
            sorter->file_bytes += out.size;
            out.size = 0;
        }
    }
    buffer_free(&out);
    run.end = sorter->file_bytes;
    sorter->runs =
        memory_grow(sorter->runs, &sorter->run_capacity, sorter->run_count + 1, sizeof run);
    sorter->runs[sorter->run_count++] = run;
    sorter->entry_count = sorter->records.size = 0;
    return ok;
}

bool sorter_add(Sorter *sorter, SortKey key, Bytes record, Error *error)
{
    assert(!sorter->was_rewound);
    assert(sorter->records.size + record.size < UINT32_MAX); /* see Entry */
    size_t count = sorter->entry_count++;
    sorter->entries =
        memory_grow(sorter->entries, &sorter->entry_capacity, count + 1, sizeof(Entry));
    sorter->entries[count] = (Entry){key, (uint32_t)record.size, (uint32_t)sorter->records.size};
    if (count && compare_keys(&sorter->entries[count - 1].key, &key) > 0)
        sorter->is_in_order = false;
    buffer_append(&sorter->records, record);
    buffer_put_u8(&sorter->records, 0); /* gives even empty records offsets that order them */
    return sorter->records.size + count * sizeof(Entry) < sorter->memory_bytes ||
           write_run(sorter, error);
}

/* ---- Merging ---- */

OFF_PATH static bool read_more(const Sorter *sorter, Run *run, size_t wanted, Error *error)
{
    buffer_drop_front(&run->window, run->taken);
    run->taken = 0;
    size_t step = sorter->memory_bytes / 2 / sorter->run_count;
    step = step > MAX_READ_STEP_BYTES ? MAX_READ_STEP_BYTES : step;
    step = wanted + (step < MIN_READ_STEP_BYTES ? MIN_READ_STEP_BYTES : step) - run->window.size;
    step = step < run->end - run->position ? step : run->end - run->position;
    run->position += step;
    return file_read_at(sorter->fd, run->position - step, buffer_extend(&run->window, step), step,
                        error);
}

static inline bool fill_window(const Sorter *sorter, Run *run, size_t wanted, Error *error)
{
    return run->window.size - run->taken >= wanted || read_more(sorter, run, wanted, error);
}

/* Makes the run's next record current. */
static ReadStatus advance(const Sorter *sorter, Run *run, Error *error)
{
    run->taken += run->current.size;
    if (run->position == run->end && run->taken == run->window.size)
        return READ_END;
    if (!fill_window(sorter, run, HEAD_BYTES, error))
        return READ_FAILED;
    run->current.size = load_le32(run->window.data + run->taken);
    unsigned changed_parts = run->window.data[run->taken + SIZE_BYTES];
    run->taken += HEAD_BYTES;
    for (; changed_parts; changed_parts &= changed_parts - 1, run->taken += PART_BYTES) {
        if (!fill_window(sorter, run, PART_BYTES, error))
            return READ_FAILED;
        run->current.key.parts[__builtin_ctz(changed_parts)] =
            (int64_t)load_le64(run->window.data + run->taken);
    }
    return fill_window(sorter, run, run->current.size, error) ? READ_OK : READ_FAILED;
}

static inline bool comes_before(const Run *a, const Run *b)
{
    int order = compare_keys(&a->current.key, &b->current.key);
    return order ? order < 0 : a < b;
}

static void sift_down(Sorter *sorter, size_t index)
{
    Run **heap = sorter->heap;
    for (size_t child; (child = 2 * index + 1) < sorter->heap_size; index = child) {
        child += child + 1 < sorter->heap_size && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[index]))
            return;
        Run *parent = heap[index];
        heap[index] = heap[child];
        heap[child] = parent;
    }
}

bool sorter_rewind(Sorter *sorter, Error *error)
{
    sorter->was_rewound = true;
    sorter->next_entry = 0;
    if (sorter->fd < 0) {
        sort_entries(sorter);
        return true;
    }
    if (sorter->entry_count && !write_run(sorter, error))
        return false;
    free_entries(sorter);
    free(sorter->heap);
    sorter->heap = memory_zeroed(sorter->run_count, sizeof(Run *));
    sorter->top_was_returned = false;
    for (sorter->heap_size = 0; sorter->heap_size < sorter->run_count; sorter->heap_size++) {
        Run *run = sorter->heap[sorter->heap_size] = &sorter->runs[sorter->heap_size];
        run->position = run->start;
        run->window.size = run->taken = 0;
        run->current = (Entry){0};
        if (advance(sorter, run, error) != READ_OK) /* no run is empty */
            return false;
    }
    for (size_t left = sorter->heap_size / 2; left; left--)
        sift_down(sorter, left - 1);
    return true;
}

ReadStatus sorter_next(Sorter *sorter, SortKey *key, Bytes *record, Error *error)
{
    assert(sorter->was_rewound);
    if (sorter->fd < 0) {
        if (sorter->next_entry == sorter->entry_count)
            return READ_END;
        const Entry *entry = &sorter->entries[sorter->next_entry++];
        *key = entry->key;
        *record = (Bytes){sorter->records.data + entry->offset, entry->size};
        return READ_OK;
    }
    if (sorter->top_was_returned) {
        ReadStatus status = advance(sorter, sorter->heap[0], error);
        if (status == READ_FAILED)
            return READ_FAILED;
        if (status == READ_END)
            sorter->heap[0] = sorter->heap[--sorter->heap_size];
        sift_down(sorter, 0);
    }
    sorter->top_was_returned = sorter->heap_size > 0;
    if (sorter->heap_size == 0)
        return READ_END;
    const Run *run = sorter->heap[0];
    *key = run->current.key;
    *record = (Bytes){run->window.data + run->taken, run->current.size};
    return READ_OK;
}
