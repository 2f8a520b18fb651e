/* A benchmark never changes its load silently. */
#pragma once

#include "client/pool.h"
#include "workload/request_spec.h"

/* Prints a note wherever the requests cannot be sent just as they are written. */
void substitutes_note(const RequestMix *requests, const Pool *pool);
