#include "commands/convert.h"

#include <inttypes.h>

#include "base/arena.h"
#include "base/hash_map.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "console/log.h"
#include "protocol/operations.h"
#include "requestlog/assembler.h"
#include "requestlog/log_writer.h"
#include "requestlog/mask.h"
#include "requestlog/time_text.h"
#include "run/log_reading.h"

typedef struct {
    SessionKey key;
    UT_hash_handle hh;
} KeptSession;

typedef struct {
    int64_t from_us, until_us;
    Bytes subtree;         /* without a slash at its end, so empty for the whole tree */
    KeptSession *sessions; /* those with a request in the subtree */
    Arena arena;
    Mask *mask; /* may be NULL */
    LogWriter writer;
    uint64_t rows_seen, rows_written;
} Conversion;

/* ---- Flags ---- */

static bool read_time(const char *flag, const char *text, int64_t *time_us, Error *error)
{
    if (!text)
        return true;
    Bytes typed = text_trim(bytes_of(text));
    return (typed.size ? time_from_text(typed, time_us, error)
                       : error_set(error, "expected a time such as 2026-12-25 16:30:00")) ||
           error_prefix(error, "%s", flag);
}

static bool read_cuts(Conversion *conversion, const ConvertRequest *request, Error *error)
{
    Bytes *subtree = &conversion->subtree;
    *subtree = bytes_of(request->under ? request->under : "/");
    if (!bytes_start_with(*subtree, bytes_of("/")))
        return error_set(error, "--under: the path must start with /, as in --under /%.200s",
                         request->under);
    while (subtree->size && subtree->data[subtree->size - 1] == '/')
        subtree->size--;
    return read_time("--from", request->from, &conversion->from_us, error) &&
           read_time("--until", request->until, &conversion->until_us, error) &&
           (conversion->from_us < conversion->until_us ||
            error_set(error, "--from must be earlier than --until"));
}

static bool spare_inputs(const ConvertRequest *request, Error *error)
{
    for (size_t i = 0; i < request->source.path_count; i++) {
        const char *path = request->source.paths[i];
        if (file_is_same(request->output, strcmp(path, "-") == 0 ? "/dev/stdin" : path))
            return error_set(error, "--output: %s is the log itself; choose another name",
                             request->output);
    }
    return true;
}

/* ---- Cutting ---- */

static bool is_in_subtree(Bytes path, Bytes subtree)
{
    return bytes_start_with(path, subtree) &&
           (path.size == subtree.size || path.data[subtree.size] == '/');
}

/* A multi stays whole, and a session that has stayed keeps its Close. */
static bool concerns_subtree(Conversion *conversion, const LogRequest *request)
{
    bool is_inside = is_in_subtree(request->head->path, conversion->subtree);
    for (size_t i = 0; i < request->part_count; i++)
        is_inside |= is_in_subtree(request->parts[i].path, conversion->subtree);
    SessionKey key = row_session_key(request->head);
    KeptSession *session;
    HASH_FIND(hh, conversion->sessions, &key, sizeof key, session);
    if (is_inside && !session) {
        session = arena_alloc(&conversion->arena, sizeof *session);
        session->key = key;
        HASH_ADD(hh, conversion->sessions, key, sizeof key, session);
    }
    return is_inside || (session && request->head->op_num == OP_CLOSE);
}

static bool is_kept(Conversion *conversion, const LogRequest *request)
{
    int64_t time_us = request->head->request_time_us;
    return time_us >= conversion->from_us && time_us < conversion->until_us &&
           (conversion->subtree.size == 0 || concerns_subtree(conversion, request));
}

/* ---- Writing ---- */

static bool write_row(Conversion *conversion, LogRow row, bool has_one_service, Error *error)
{
    if (!has_one_service) /* the zxids of several would give a wrong order */
        row.present &= ~(COLUMN_BIT(ZXID) | COLUMN_BIT(REQUEST_IDX));
    if (conversion->mask)
        mask_row(conversion->mask, &row);
    conversion->rows_written++;
    return log_writer_add(&conversion->writer, &row, error);
}

static Outcome copy_rows(Conversion *conversion, Assembler *assembler, Error *error)
{
    LogRequest request;
    ReadStatus status;
    while ((status = assembler_next_unexamined(assembler, &request, error)) == READ_OK) {
        if (interrupt_received()) {
            error_set(error, "%s received, so nothing is written", interrupt_received());
            return OUTCOME_FAILED;
        }
        conversion->rows_seen += 1 + request.part_count;
        bool has_one_service = !assembler->log->join.services.are_several;
        size_t row_count = is_kept(conversion, &request) ? 1 + request.part_count : 0;
        for (size_t i = 0; i < row_count; i++)
            if (!write_row(conversion, i ? request.parts[i - 1] : *request.head, has_one_service,
                           error))
                return OUTCOME_FAILED;
    }
    if (status == READ_END && conversion->rows_written == 0)
        error_set(error,
                  "none of the log's %" PRIu64 " rows is left, so nothing is written; "
                  "'keeper-bench inspect' shows its paths, and its times in UTC",
                  conversion->rows_seen);
    return status == READ_END && conversion->rows_written ? OUTCOME_OK : OUTCOME_BAD_INPUT;
}

static Outcome convert(Conversion *conversion, const ConvertRequest *request, Error *error)
{
    LogReading reading;
    log_reading_start(&reading, request->source);
    Assembler assembler = {.log = &reading.log};
    Outcome outcome = copy_rows(conversion, &assembler, error);
    if (!log_writer_end(&conversion->writer, outcome == OUTCOME_OK, error))
        outcome = OUTCOME_FAILED;
    if (outcome == OUTCOME_OK) {
        Buffer description = {0};
        log_reading_describe_inputs(&reading.log, &description);
        log_block(&description);
        log_line("Wrote %" PRIu64 " of %" PRIu64 " rows to %s%s", conversion->rows_written,
                 conversion->rows_seen,
                 strcmp(request->output, "-") ? request->output : "standard output",
                 request->masks ? ", masked. Lengths, times, the tree's shape and sequence numbers "
                                  "still show"
                                : "");
    }
    assembler_free(&assembler);
    log_reading_free(&reading);
    return outcome;
}

Outcome convert_logs(const ConvertRequest *request, Error *error)
{
    Conversion conversion = {.from_us = INT64_MIN, .until_us = INT64_MAX};
    if (!read_cuts(&conversion, request, error) || !spare_inputs(request, error))
        return OUTCOME_BAD_INPUT;
    if (request->masks && !(conversion.mask = mask_create(error)))
        return OUTCOME_FAILED;
    interrupt_install();
    Outcome outcome = log_writer_begin(&conversion.writer, request->output, error)
                          ? convert(&conversion, request, error)
                          : OUTCOME_BAD_INPUT;
    mask_destroy(conversion.mask);
    HASH_CLEAR(hh, conversion.sessions);
    arena_free(&conversion.arena);
    return outcome;
}
