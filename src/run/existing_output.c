#include "run/existing_output.h"

#include <sys/stat.h>

#include "base/file.h"
#include "result/saved_result.h"

static ExistingOutput classify(Bytes text)
{
    if (bytes_start_with(text, bytes_of("<!DOCTYPE html>")))
        return EXISTING_PAGE;
    if (memchr(text.data, 0, text.size)) /* compressed, or in UTF-16 */
        return EXISTING_RESULT;
    if (!saved_result_may_be_in(text))
        return EXISTING_OTHER;
    SavedResult saved;
    bool is_empty = saved_result_parse(&saved, text, &(Error){""}) && !saved.is_upstream &&
                    result_is_empty(&saved.result);
    saved_result_free(&saved);
    return is_empty ? EXISTING_EMPTY_RESULT : EXISTING_RESULT;
}

/* /dev/stdout may lead to a regular file, but is written in place. */
ExistingOutput existing_output_at(const char *path)
{
    struct stat status;
    if (bytes_start_with(bytes_of(path), bytes_of("/dev/std")) || stat(path, &status) ||
        !S_ISREG(status.st_mode) || status.st_size == 0)
        return EXISTING_NOTHING;
    Buffer text = {0};
    ExistingOutput kind = file_read(path, MAX_RESULT_BYTES, &text, &(Error){""})
                              ? classify(buffer_bytes(&text))
                              : EXISTING_OTHER;
    buffer_free(&text);
    return kind;
}
