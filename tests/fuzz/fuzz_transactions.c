/* Feeds arbitrary bytes to the transaction decoder. In a file, checksums would stop nearly all. */
#include "record_decoder.h"
#include "requestlog/transaction_log/transaction_decoder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Decoding decoding;
    decoding_begin(&decoding, transaction_decoder_make);
    for (Cursor input = {.rest = {data, size}}; input.rest.size;) {
        Bytes transaction =
            cursor_take(&input, TRANSACTION_HEADER_BYTES + (size_t)cursor_u8(&input));
        if (!input.failed)
            decoding_add(&decoding, (LogRecord){.order = transaction_zxid(transaction),
                                                .content = transaction});
    }
    decoding_end(&decoding);
    return 0;
}
