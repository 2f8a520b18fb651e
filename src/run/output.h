/* The `output` section: where the result document goes. */
#pragma once

#include "config/tree.h"
#include "stats/result.h"

typedef struct {
    const char *path; /* NULL for no file; owned by the config */
    bool with_timestamp;
    bool to_stdout;
} Output;

/* Faults go to the config. A file that cannot be written is one, so that no run is wasted. */
Output output_read(Config *config);

/* If the file fails after all, the document goes to stdout instead of being lost. */
bool output_write(const Output *output, const Result *result, const Config *config, Error *error);
