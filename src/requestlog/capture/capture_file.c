#include "requestlog/capture/capture_file.h"

#include <inttypes.h>
#include <pcap/pcap.h>
#include <stdio_ext.h>
#include <stdlib.h>

#include "base/memory.h"
#include "requestlog/capture/capture_decoder.h"
#include "requestlog/capture/segment.h"
#include "requestlog/time_text.h"

#define PCAPNG_MAGIC UINT32_C(0x0a0d0d0a)

typedef struct {
    RowReader base;
    Stream *stream;
    FILE *content; /* the stream, as libpcap wants it */
    pcap_t *pcap;
    uint64_t packet_count;
    bool has_stream_failed;
    Error stream_error;
} CaptureReader;

static ssize_t read_content(void *context, char *into, size_t room_bytes)
{
    CaptureReader *reader = context;
    if (!stream_fill(reader->stream, 1, &reader->stream_error)) {
        reader->has_stream_failed = true;
        return -1;
    }
    Bytes window = stream_window(reader->stream);
    size_t count = window.size < room_bytes ? window.size : room_bytes;
    memcpy(into, window.data, count);
    stream_consume(reader->stream, count);
    return (ssize_t)count;
}

static ReadStatus explain_failure(CaptureReader *reader, Error *error)
{
    if (reader->has_stream_failed) {
        *error = reader->stream_error;
    } else if (feof(reader->content)) {
        reader->base.closing_note =
            "the last packet is cut short, as when tcpdump is killed, and is left out";
        return READ_END;
    } else {
        error_set(error, "packet %" PRIu64 ": %s", reader->packet_count + 1,
                  pcap_geterr(reader->pcap));
    }
    return READ_FAILED;
}

static ReadStatus next_record(RowReader *base, LogRecord *record, Error *error)
{
    CaptureReader *reader = (CaptureReader *)base;
    struct pcap_pkthdr *header;
    const uint8_t *data;
    int outcome = pcap_next_ex(reader->pcap, &header, &data);
    if (outcome != 1)
        return outcome == PCAP_ERROR_BREAK ? READ_END : explain_failure(reader, error);
    reader->packet_count++;
    if (header->ts.tv_sec < 0 || header->ts.tv_sec >= MAX_TIME_US / 1000000 - 1) {
        error_set(error, "packet %" PRIu64 ": its time is out of range", reader->packet_count);
        return READ_FAILED;
    }
    *record = (LogRecord){.order = header->ts.tv_sec * 1000000 + header->ts.tv_usec % 1000000,
                          .content = {data, header->caplen},
                          .link_type = pcap_datalink(reader->pcap)};
    return READ_OK;
}

static void close_reader(RowReader *base)
{
    CaptureReader *reader = (CaptureReader *)base;
    if (reader->pcap)
        pcap_close(reader->pcap);
    else
        fclose(reader->content);
    free(reader);
}

/* In either byte order, with times in microseconds or in nanoseconds. */
static bool is_pcap_magic(uint32_t magic)
{
    return magic == 0xa1b2c3d4 || magic == 0xa1b23c4d;
}

static bool recognises(Bytes head)
{
    enum { BYTE_ORDER_MAGIC = 0x1a2b3c4d }; /* by itself, the first magic is only line ends */
    if (head.size >= 12 && load_be32(head.data) == PCAPNG_MAGIC)
        return load_be32(head.data + 8) == BYTE_ORDER_MAGIC ||
               load_le32(head.data + 8) == BYTE_ORDER_MAGIC;
    return head.size >= 4 &&
           (is_pcap_magic(load_be32(head.data)) || is_pcap_magic(load_le32(head.data)));
}

static bool start(CaptureReader *reader, Error *error)
{
    char complaint[PCAP_ERRBUF_SIZE] = "";
    reader->pcap = pcap_fopen_offline(reader->content, complaint);
    if (!reader->pcap)
        return error_set(error, "cannot read the capture's header: %s", complaint);
    int link_type = pcap_datalink(reader->pcap);
    return segment_knows_link_type(link_type) ||
           error_set(error,
                     "the capture's link type, %s, is not supported; record with tcpdump -i any",
                     pcap_datalink_val_to_description_or_dlt(link_type));
}

static RowReader *open_reader(Stream *stream, const char *path, Error *error)
{
    (void)path;
    CaptureReader *reader = memory_zeroed(1, sizeof *reader);
    bool is_pcapng = load_be32(stream_window(stream).data) == PCAPNG_MAGIC;
    reader->base = (RowReader){.format = is_pcapng ? "pcapng" : "pcap",
                               .columns = ALL_COLUMNS,
                               .next_record = next_record,
                               .make_decoder = capture_decoder_make,
                               .close = close_reader};
    reader->stream = stream;
    reader->content =
        memory_require(fopencookie(reader, "r", (cookie_io_functions_t){.read = read_content}));
    __fsetlocking(reader->content, FSETLOCKING_BYCALLER);
    if (start(reader, error))
        return &reader->base;
    close_reader(&reader->base);
    return NULL;
}

const LogFormat CAPTURE_FORMAT = {recognises, open_reader};
