/* What went wrong, in words for the user. The text may quote input: print it with log_line. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[1024];
} Error;

/* For whatever yields items one by one. READ_FAILED comes with an Error. */
typedef enum { READ_OK, READ_END, READ_FAILED } ReadStatus;

/* Both return false, so that a function can fail with `return error_set(...)`. */
bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "context: " before the text that is there. */
bool error_prefix(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
