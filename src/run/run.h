/* A run from start to end: connect, set up, load, report, clean up. */
#pragma once

#include "run/job.h"

/* Reports, writes the result and cleans up even if the run fails. */
Outcome run_job(Job *job, Error *error);
