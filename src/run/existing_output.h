/* Tells what would be lost if a file were replaced. */
#pragma once

typedef enum {
    EXISTING_NOTHING, /* no file, an empty one, a device or a pipe */
    EXISTING_PAGE,
    EXISTING_RESULT,       /* or JSON or binary data, which may be one */
    EXISTING_EMPTY_RESULT, /* of a run that measured nothing */
    EXISTING_OTHER,
} ExistingOutput;

ExistingOutput existing_output_at(const char *path);
