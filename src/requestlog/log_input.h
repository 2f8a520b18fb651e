/* One file of a log, and what reading it has shown. */
#pragma once

#include "requestlog/log_file.h"

typedef struct {
    char *path;
    const char *format, *compression; /* NULL until it is opened; the second if it is plain, too */
    bool is_raw;
    uint64_t rows;
    int64_t first_us, last_us; /* of its rows; 0 if they have no times */
} LogInput;

/* A zeroed one is empty. */
typedef struct {
    LogInput *items;
    size_t count, capacity;
} LogInputs;

/* Adds a file, or the transaction logs in a folder. Fails for a file that is there already. */
bool log_inputs_add(LogInputs *inputs, const char *path, Error *error);
void log_inputs_free(LogInputs *inputs);

void log_input_note_format(LogInput *input, const LogFile *file);

static inline void log_input_note_row(LogInput *input, const LogRow *row)
{
    int64_t time_us = input->is_raw ? row->event_time_us : row->request_time_us;
    input->rows++;
    if (time_us > 0 && (time_us < input->first_us || !input->first_us))
        input->first_us = time_us;
    input->last_us = integer_max(input->last_us, time_us);
}
