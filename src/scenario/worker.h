/* Internal to scenario/: takes a worker through the calls of the script's functions. */
#pragma once

#include "scenario/state.h"

/* The name of the script's function. */
const char *worker_call_name(Call call);

/* The WaitingSource's `resume`. */
void worker_resume(PinnedWorker *worker, int64_t now_ns);
