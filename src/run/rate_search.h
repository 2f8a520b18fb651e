/* --find-max-rate: one measurement after another, on the same sessions and tree. */
#pragma once

#include "run/measure.h"

#define FIRST_SEARCH_RATE 1000.0

/* Makes the settings those of one step. Faults go to the config. */
void rate_search_adjust(Config *config, EngineSettings *settings);

/*
 * Leaves in `result` the measurement of the best step, or of the last if none passed, and points
 * it at `search`. False if the run failed.
 */
bool rate_search_run(const Load *load, RateSearch *search, Result *result, Error *error);
