#include "requestlog/binary/scanner.h"

bool scanner_require(Scanner *scanner, uint64_t count)
{
    if (count > scanner->max_bytes - scanner->offset)
        return error_set(scanner->error,
                         "the %s is over the limit of %zu MiB, or the file is damaged",
                         scanner->unit, scanner->max_bytes >> 20);
    if (!stream_fill(scanner->stream, scanner->offset + count, scanner->error))
        return false;
    return count <= scanner_available(scanner) ||
           error_set(scanner->error,
                     "the file ends inside the %s, so it is cut short or damaged; "
                     "copy or export it again",
                     scanner->unit);
}

bool scan_long_varint(Scanner *scanner, uint64_t *value)
{
    size_t start = scanner->offset;
    for (size_t length = 1; length <= MAX_VARINT_BYTES; length++) {
        if (!scan_bytes(scanner, 1))
            return false;
        if (varint_decode((Bytes){scanner_at(scanner, start), length}, value))
            return true;
    }
    return error_set(scanner->error, "a length has more than 64 bits, so the file is damaged");
}
