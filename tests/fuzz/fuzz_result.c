/* Feeds arbitrary bytes to the reader of results. What opens must also be shown and written. */
#include "report/html/report.h"
#include "report/terminal_report.h"
#include "result/json_report.h"
#include "result/saved_result.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SavedResult saved;
    Buffer out = {0};
    if (saved_result_parse(&saved, (Bytes){data, size}, &(Error){""}) && !saved.is_upstream) {
        terminal_report(&out, (Terminal){.columns = 40}, &saved.result, true);
        html_report_write(&out, &saved, 1, NULL);
        json_report_write(&out, &saved.result, json_object_get(saved.settings));
    }
    buffer_free(&out);
    saved_result_free(&saved);
    return 0;
}
