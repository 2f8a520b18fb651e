/* Feeds arbitrary bytes to the RowBinaryWithNamesAndTypes reader. */
#include "binary_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_binary_log(&ROW_BINARY_FORMAT, (Bytes){data, size});
    return 0;
}
