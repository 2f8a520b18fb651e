/* The files behind a command's operands, each of which is a saved result or a folder of them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char **paths; /* an operand itself, or a path in `arena` */
    size_t count, capacity;
    Arena arena;
} ResultFiles;

/*
 * A folder stands for the *.json files directly in it, with "run-2" before "run-10". One without
 * any is an error. Free `files` in any case.
 */
bool result_files_list(ResultFiles *files, const char *const *operands, size_t count, Error *error);
void result_files_free(ResultFiles *files);
