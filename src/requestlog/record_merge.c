#include "requestlog/record_merge.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct MergedFile {
    LogInput *input;
    LogFile *file; /* NULL while it is closed */
    LogRecord next;
} MergedFile;

static void close_file(MergedFile *merged)
{
    if (merged->file)
        log_file_close(merged->file);
    free(merged->file);
    merged->file = NULL;
}

/* Closes the file at its end. */
static ReadStatus read_next(MergedFile *merged, Buffer *notes, Error *error)
{
    ReadStatus status = log_file_next_record(merged->file, &merged->next, error);
    if (status != READ_END)
        return status;
    if (merged->file->reader->closing_note) {
        buffer_printf(notes, "Note: ");
        text_append_printable(notes, bytes_of(merged->file->name));
        buffer_printf(notes, ": %s\n", merged->file->reader->closing_note);
    }
    close_file(merged);
    return READ_END;
}

bool record_merge_add(RecordMerge *merge, LogFile *file, LogInput *input, Buffer *notes,
                      Error *error)
{
    MergedFile merged = {input, file, {0}};
    merge->make_decoder = file->reader->make_decoder;
    bool can_reopen = file->stream.file_bytes && strcmp(input->path, "-") != 0;
    ReadStatus status = read_next(&merged, notes, error);
    if (status != READ_OK || can_reopen)
        close_file(&merged);
    if (status != READ_OK)
        return status == READ_END;
    merge->files = memory_grow(merge->files, &merge->capacity, merge->count + 1, sizeof merged);
    merge->files[merge->count++] = merged;
    return true;
}

static int compare_by_start(const void *left, const void *right)
{
    const MergedFile *a = left, *b = right;
    if (a->next.order != b->next.order)
        return a->next.order < b->next.order ? -1 : 1;
    return a->input < b->input ? -1 : 1;
}

void record_merge_start(RecordMerge *merge, const LogOptions *options, Skips *skips, Buffer *notes)
{
    if (merge->count)
        qsort(merge->files, merge->count, sizeof(MergedFile), compare_by_start);
    merge->decoded = (DecodedRows){.skips = skips, .notes = notes};
    merge->decoder = merge->make_decoder ? merge->make_decoder(options) : NULL;
}

static bool reopen(RecordMerge *merge, MergedFile *merged, Error *error)
{
    if (merged->file)
        return true;
    merged->file = memory_zeroed(1, sizeof(LogFile));
    if (!log_file_open(merged->file, merged->input->path, error))
        return false;
    if (merged->file->reader->make_decoder != merge->make_decoder)
        return error_set(error, "%s was replaced while it was read", merged->input->path);
    return read_next(merged, merge->decoded.notes, error) != READ_FAILED;
}

static MergedFile *find_earliest_open(RecordMerge *merge)
{
    while (merge->first_open < merge->first_waiting && !merge->files[merge->first_open].file)
        merge->first_open++;
    MergedFile *earliest = NULL;
    for (MergedFile *each = merge->files + merge->first_open;
         each < merge->files + merge->first_waiting; each++)
        if (each->file && (!earliest || each->next.order < earliest->next.order))
            earliest = each;
    return earliest;
}

static ReadStatus decode_next_record(RecordMerge *merge, Error *error)
{
    MergedFile *earliest = find_earliest_open(merge);
    while (merge->first_waiting < merge->count &&
           (!earliest || merge->files[merge->first_waiting].next.order < earliest->next.order)) {
        if (!reopen(merge, &merge->files[merge->first_waiting++], error))
            return READ_FAILED;
        earliest = find_earliest_open(merge);
    }
    if (!earliest)
        return merge->decoder->finish(merge->decoder, &merge->decoded, error);
    merge->current = earliest;
    if (!merge->decoder->add(merge->decoder, &earliest->next, &merge->decoded, error)) {
        error_prefix(error, "%s", earliest->file->name);
        return READ_FAILED;
    }
    return read_next(earliest, merge->decoded.notes, error) == READ_FAILED ? READ_FAILED : READ_OK;
}

ReadStatus record_merge_next(RecordMerge *merge, LogRow *row, Error *error)
{
    while (merge->unread.rest.size == 0) {
        if (!merge->decoder)
            return READ_END;
        merge->decoded.rows.size = 0;
        ReadStatus status = decode_next_record(merge, error);
        if (status == READ_FAILED)
            return READ_FAILED;
        if (status == READ_END) {
            merge->decoder->destroy(merge->decoder);
            merge->decoder = NULL;
        }
        merge->unread = (Cursor){.rest = buffer_bytes(&merge->decoded.rows)};
    }
    row_unpack(row, &merge->unread);
    log_input_note_row(merge->current->input, row);
    return READ_OK;
}

const LogFile *record_merge_current_file(const RecordMerge *merge)
{
    return merge->current ? merge->current->file : NULL;
}

void record_merge_free(RecordMerge *merge)
{
    for (size_t i = 0; i < merge->count; i++)
        close_file(&merge->files[i]);
    if (merge->decoder)
        merge->decoder->destroy(merge->decoder);
    free(merge->files);
    buffer_free(&merge->decoded.rows);
    *merge = (RecordMerge){0};
}
