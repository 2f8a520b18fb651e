/* The request source of a generated workload: plans, put into each server's dialect. */
#pragma once

#include "engine/source.h"
#include "workload/workload.h"

/* The workload's paths must be resolved, and it must outlive the source. */
RequestSource generator_open(Workload *workload);
void generator_close(RequestSource *source);
