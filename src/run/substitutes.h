/* A benchmark never changes its load silently. */
#pragma once

#include "client/pool.h"
#include "workload/request_spec.h"

/* Prints a note for each endpoint that cannot take the requests as they are written. */
void substitutes_note(const RequestMix *requests, const Pool *pool);
