/* Prints what a run will do. */
#pragma once

#include "run/job.h"

void job_print_plan(const Job *job);
