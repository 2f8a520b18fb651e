/* The thresholds of a result, each with the margin by which it was met or missed. */
#pragma once

#include "console/table.h"
#include "result/result.h"

Table html_threshold_table(const Result *result);
