/* Feeds arbitrary bytes to the reader of the JSON formats. */
#include "requestlog/text/json.h"
#include "text_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_text_format(&JSON_FORMAT, (Bytes){data, size});
    return 0;
}
