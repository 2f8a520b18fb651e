/* The `convert` command: any input as one log, cut and masked. */
#pragma once

#include "requestlog/log_rows.h"
#include "run/outcome.h"

/* The texts are as typed; NULL for a flag that is not given. */
typedef struct {
    LogSource source;
    const char *output, *from, *until, *under;
    bool masks;
} ConvertRequest;

Outcome convert_logs(const ConvertRequest *request, Error *error);
