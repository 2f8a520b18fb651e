/* Feeds arbitrary bytes to the reader of TSV, CSV and TSKV. */
#include "requestlog/text/delimited.h"
#include "text_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_text_format(&DELIMITED_FORMAT, (Bytes){data, size});
    return 0;
}
