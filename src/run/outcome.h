/* How a command ended. The values are the exit codes, and so a contract. */
#pragma once

typedef enum {
    OUTCOME_OK = 0,
    OUTCOME_FAILED = 1,
    OUTCOME_BAD_INPUT = 2,
    OUTCOME_MISSED = 3
} Outcome;
