/* The one table of commands and flags. Parsing, help, manual page and completion come from it. */
#pragma once

#include <stdbool.h>

typedef enum {
    COMMAND_RUN,
    COMMAND_INSPECT,
    COMMAND_CONVERT,
    COMMAND_REPORT,
    COMMAND_COMPARE,
    COMMAND_MERGE,
    COMMAND_WORKLOADS,
    COMMAND_COUNT
} Command;

typedef struct {
    const char *name;  /* NULL for the run, which has no word */
    const char *usage; /* what follows the name */
    const char *help;
    const char *operand;  /* what its words are, for a message; NULL if it takes none */
    const char *examples; /* lines, each after the program's name */
} CommandEntry;

extern const CommandEntry COMMANDS[COMMAND_COUNT];

typedef enum {
    OPTION_CONFIG,
    OPTION_WORKLOAD,
    OPTION_SCENARIO,
    OPTION_PARAM,
    OPTION_HOSTS,
    OPTION_SET,
    OPTION_NAME,
    OPTION_SESSIONS,
    OPTION_CONCURRENCY,
    OPTION_ITERATIONS,
    OPTION_TIME_LIMIT,
    OPTION_WARMUP,
    OPTION_REPORT_DELAY,
    OPTION_CONTINUE_ON_ERRORS,
    OPTION_ALLOW_DOWN,
    OPTION_RATE,
    OPTION_THRESHOLD,
    OPTION_FIND_MAX_RATE,
    OPTION_VERIFY,
    OPTION_SEED,
    OPTION_THREADS,
    OPTION_SWEEP,
    OPTION_REPEAT,
    OPTION_AGAINST,
    OPTION_OUTPUT,
    OPTION_OUTPUT_DIR,
    OPTION_HTML,
    OPTION_FORMAT,
    OPTION_METRICS_LISTEN,
    OPTION_DRY_RUN,
    OPTION_STRICT,
    OPTION_FORCE,
    OPTION_NO_SETUP,
    OPTION_NO_CLEANUP,
    OPTION_SHARD,
    OPTION_RUN_ID,
    OPTION_SHARD_TIMEOUT,
    OPTION_LOG,
    OPTION_SERVER_PORT,
    OPTION_SPEED,
    OPTION_COPIES,
    OPTION_LOOP,
    OPTION_START_TREE,
    OPTION_PREFIX,
    OPTION_NO_PREPARE,
    OPTION_SNAPSHOT_PATH,
    OPTION_SNAPSHOT_FORMAT,
    OPTION_ROWS,
    OPTION_MASK,
    OPTION_FROM,
    OPTION_UNTIL,
    OPTION_UNDER,
    OPTION_TO,
    OPTION_MAX_REGRESSION,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} OptionId;

typedef enum {
    GIVEN_ONCE,
    GIVEN_REPEATEDLY,
    GIVEN_AS_LIST, /* it may repeat, and takes the words that follow it too */
} Repetition;

typedef struct {
    const char *name;
    char letter;
    const char *value_name; /* NULL for a flag without a value */
    const char *config_key;
    const char *help;
    unsigned commands; /* one bit each; 0 for the run alone */
    Repetition repetition;
} Option;

extern const Option OPTIONS[OPTION_COUNT];

static inline bool option_is_for(const Option *option, Command command)
{
    return option->commands ? option->commands >> command & 1 : command == COMMAND_RUN;
}
