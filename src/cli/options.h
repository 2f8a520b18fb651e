/* The one table of flags. It drives parsing, help and the overriding of config keys. */
#pragma once

#include <stdio.h>

#include "config/tree.h"

typedef enum { COMMAND_RUN, COMMAND_INSPECT, COMMAND_COUNT } Command;

typedef enum {
    OPTION_CONFIG,
    OPTION_HOSTS,
    OPTION_CONCURRENCY,
    OPTION_ITERATIONS,
    OPTION_TIME_LIMIT,
    OPTION_REPORT_DELAY,
    OPTION_CONTINUE_ON_ERRORS,
    OPTION_RATE,
    OPTION_THRESHOLD,
    OPTION_FIND_MAX_RATE,
    OPTION_SEED,
    OPTION_THREADS,
    OPTION_OUTPUT,
    OPTION_DRY_RUN,
    OPTION_NO_SETUP,
    OPTION_NO_CLEANUP,
    OPTION_LOG,
    OPTION_SPEED,
    OPTION_PREFIX,
    OPTION_NO_PREPARE,
    OPTION_FORCE,
    OPTION_SNAPSHOT_PATH,
    OPTION_SNAPSHOT_FORMAT,
    OPTION_ROWS,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} OptionId;

typedef struct {
    Command command;
    const char *values[OPTION_COUNT]; /* NULL if not given; "true" for a flag without a value */
    Buffer hosts;                     /* all words of every -h, joined by commas */
    const char **logs;
    size_t log_count;
    const char **thresholds;
    size_t threshold_count;
} Arguments;

/* `arguments` must start zeroed and be freed in any case. Values point into argv. */
bool options_parse(int argc, char **argv, Arguments *arguments, Error *error);
void options_free(Arguments *arguments);

/* Puts the flags that have a config key in place of the config's values. */
void options_apply(Arguments *arguments, Config *config);

void options_print_help(FILE *out);
