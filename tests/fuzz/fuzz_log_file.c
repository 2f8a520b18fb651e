/* Reads arbitrary bytes as a log file, through detection, the raw join and the assembler. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "commands/log_summary.h"
#include "requestlog/assembler.h"

#define JOINED_HEADER                                                                              \
    "session_id\txid\top_num\tpath\trequests_size\terror\trequest_event_time\t"                    \
    "response_event_time\n"
#define RAW_HEADER                                                                                 \
    "session_id\txid\top_num\tpath\trequests_size\terror\tevent_time\ttype\trequest_idx\n"
#define SERVERS_HEADER                                                                             \
    "session_id\txid\top_num\tpath\tevent_time\ttype\trequest_idx\taddress\tport\tduration_ms\n"

/* The first byte picks one of these to go in front, so that most inputs get as far as rows. */
static const char *const OPENINGS[] = {
    "",
    JOINED_HEADER,
    JOINED_HEADER "1\t1\t14\t\t2\t0\t2026-01-01 00:00:00.5\t1\n1\t1\t1\t/a\t0\t0\t1\t1\n",
    "session_id\top_num\tpath_hex\tdata_hex\trequest_event_time_us\tservice_index\n",
    SERVERS_HEADER "1\t1\t4\t/a\t1\t1\t0\t::1\t1\t0\n1\t1\t4\t/b\t2\t2\t0\t::2\t1\t5\n",
    RAW_HEADER,
    RAW_HEADER "1\t1\t14\t\t1\t\t1\t1\t0\n1\t1\t1\t/a\t0\t\t1\t1\t1\n1\t1\t14\t\t0\t0\t2\t2\t0\n",
};

static void ignore(void *context, const LogFile *file)
{
    (void)context;
    (void)file;
}

static void summarise(const char *path)
{
    LogRows log = {.source = {.paths = &path, .path_count = 1}, .observer = {NULL, ignore, ignore}};
    Assembler assembler = {.log = &log};
    LogSummary *summary = log_summary_create();
    LogRequest request;
    Error error = {""};
    uint64_t rows = 0;
    ReadStatus status;
    while ((status = assembler_next(&assembler, &request, &error)) == READ_OK) {
        log_summary_add(summary, &request);
        rows += 1 + request.part_count;
    }
    for (SkipReason reason = 0; reason < SKIP_REASON_COUNT; reason++)
        rows += log.skips.rows[reason];
    /* Each row is in a request or counted as skipped; only a raw export's responses are not. */
    bool is_of_records = log.records.make_decoder != NULL; /* which also count what has no row */
    if (!is_of_records &&
        (rows > log.rows_read ||
         (status == READ_END && !log.inputs.items->is_raw && rows < log.rows_read)))
        abort();
    Buffer text = {0};
    log_summary_describe(summary, &text);
    buffer_free(&text);
    log_summary_destroy(summary);
    assembler_free(&assembler);
    log_rows_free(&log);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    setenv("PATH", "/dev/null", 1); /* no converter may start */
    int fd = memfd_create("log", MFD_CLOEXEC);
    if (fd < 0 || dprintf(fd, "%s", OPENINGS[data[0] % COUNT_OF(OPENINGS)]) < 0 ||
        write(fd, data + 1, size - 1) < 0)
        abort();
    char *path = memory_format("/proc/self/fd/%d", fd);
    summarise(path);
    free(path);
    close(fd);
    return 0;
}
