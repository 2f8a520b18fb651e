/* A result as one row of facts and figures. One table of columns serves CSV, Markdown and JUnit. */
#pragma once

#include "base/path_list.h"
#include "console/units.h"
#include "result/saved_result.h"

/* The facts are text, which is not yet safe to print. */
typedef enum {
    FACT_FILE,
    FACT_NAME,
    FACT_VERDICT,
    FACT_STATUS,
    FACT_STARTED,
    FACT_LOAD,
    FACT_HOSTS,
    FACT_SERVERS,
    FACT_COUNT
} ResultFact;

extern const char *const RESULT_FACT_KEYS[FACT_COUNT];

/* Appends nothing if the result does not tell. */
void result_fact_append(Buffer *out, ResultFact fact, const SavedResult *saved);

/* Adds the kind and version of each server that answered, and leaves each in the list once. */
void result_add_servers(PathList *servers, const Result *result);

enum { RESULT_FIGURE_COUNT = 33 };

/* NAN for those that the run does not have. */
void result_figures_read(double figures[RESULT_FIGURE_COUNT], const Result *result);

/* For programs, with the unit in it: "p99_ms". Scripts rely on these. */
const char *result_figure_key(size_t index);

/* For people; NULL if a table for them leaves the figure out. */
const char *result_figure_title(size_t index);

/* With its unit. It is empty for NAN, and for a count of troubles that is 0. */
Figure result_figure_shown(size_t index, double value);
