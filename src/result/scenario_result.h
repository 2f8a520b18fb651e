/* What a result tells of its scenario. The iterations, timings and counters are in its tally. */
#pragma once

#include <json-c/json.h>

#include "base/bytes.h"

/* The timing that every scenario has. */
#define ITERATION_NAME "iteration"

enum { MAX_VIOLATION_TEXTS = 5, MAX_VIOLATION_TEXT_BYTES = 300 };

typedef struct {
    uint64_t worker; /* 0 in `setup` and `check` */
    char text[MAX_VIOLATION_TEXT_BYTES + 1];
} ScenarioViolation;

typedef enum { SCENARIO_CHECK_NONE, SCENARIO_CHECK_NOT_RUN, SCENARIO_CHECK_RAN } ScenarioCheck;

typedef struct {
    const char *name;    /* borrowed; NULL if the load was no scenario */
    json_object *params; /* borrowed; may be NULL */
    uint64_t script_hash;
    ScenarioCheck check;
    uint64_t violations;
    ScenarioViolation examples[MAX_VIOLATION_TEXTS];
    size_t example_count;
} ScenarioResult;

/* Keeps as much as fits, in printable form. */
void scenario_violation_set_text(ScenarioViolation *violation, Bytes text);
