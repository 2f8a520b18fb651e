#include "cli/option_table.h"

#include <stddef.h>

enum {
    RUN = 1 << COMMAND_RUN,
    INSPECT = 1 << COMMAND_INSPECT,
    REPORT = 1 << COMMAND_REPORT,
    COMPARE = 1 << COMMAND_COMPARE,
    ALL = (1 << COMMAND_COUNT) - 1
};

const CommandEntry COMMANDS[COMMAND_COUNT] = {
    [COMMAND_RUN] = {NULL, "[--config FILE] [--input-request-log LOG] [options]",
                     "run a generated workload, or replay a log", NULL},
    [COMMAND_INSPECT] = {"inspect", "[--rows] LOG...", "summarise request logs", "a request log"},
    [COMMAND_REPORT] = {"report", "RESULT.json... [--html FILE]",
                        "show saved results; a page draws several over each other",
                        "a result file"},
    [COMMAND_COMPARE] = {"compare", "BASE.json... --to NEW.json... [--max-regression PERCENT]",
                         "tell what changed; several runs a side tell it from noise",
                         "a result file"},
};

#pragma GCC diagnostic ignored                                                                     \
    "-Wmissing-field-initializers" /* most flags are the run's, and given once */
const Option OPTIONS[OPTION_COUNT] = {
    [OPTION_CONFIG] = {"config", 0, "FILE", NULL, "the workload, in YAML or XML"},
    [OPTION_HOSTS] = {"hosts", 'h', "HOST:PORT...", NULL,
                      "servers, in place of the config's endpoints", RUN, GIVEN_AS_LIST},
    [OPTION_CONCURRENCY] = {"concurrency", 'c', "N", "concurrency", "number of workers (1)"},
    [OPTION_ITERATIONS] = {"iterations", 'i', "N", "iterations",
                           "stop after N requests (0: no limit)"},
    [OPTION_TIME_LIMIT] = {"time-limit", 't', "SECONDS", "timelimit",
                           "stop after this time (0: no limit)"},
    [OPTION_REPORT_DELAY] = {"report-delay", 'd', "SECONDS", "report_delay",
                             "time between reports (1; 0: only at the end)"},
    [OPTION_CONTINUE_ON_ERRORS] = {"continue_on_errors", 0, NULL, "continue_on_error",
                                   "count failed requests and go on"},
    [OPTION_RATE] = {"rate", 0, "N", "rate", "send N requests a second, however the server does"},
    [OPTION_THRESHOLD] = {"threshold", 0, "EXPR", NULL,
                          "exit 3 unless, say, 'p99<=5ms'; may repeat", RUN, GIVEN_REPEATEDLY},
    [OPTION_FIND_MAX_RATE] = {"find-max-rate", 0, NULL, "find_max_rate",
                              "search for the highest rate; -t is one step (10)"},
    [OPTION_SEED] = {"seed", 0, "N", "generator.seed", "repeat a run's tree and requests (random)"},
    [OPTION_THREADS] = {"threads", 0, "N", "threads", "event loops (one for each core, if useful)"},
    [OPTION_OUTPUT] = {"output", 0, "FILE", "output.file",
                       "write the result as JSON; - is standard output"},
    [OPTION_HTML] = {"html", 0, "FILE", "output.html", "write a report with charts, as one page",
                     RUN | REPORT},
    [OPTION_DRY_RUN] = {"dry-run", 0, NULL, NULL,
                        "check the config and print the plan; do not connect"},
    [OPTION_NO_SETUP] = {"no-setup", 0, NULL, NULL, "use the tree that is there, and leave it"},
    [OPTION_NO_CLEANUP] = {"no-cleanup", 0, NULL, NULL, "leave the setup tree afterwards"},
    [OPTION_LOG] = {"input-request-log", 0, "FILE", NULL,
                    "replay this log; may repeat; - is standard input", RUN, GIVEN_REPEATEDLY},
    [OPTION_SPEED] = {"speed", 0, "X", "replay.speed",
                      "replay at X times the recorded pace (0: flat out)"},
    [OPTION_PREFIX] = {"prefix", 0, "PATH", "replay.prefix", "replay below this path"},
    [OPTION_NO_PREPARE] = {"no-prepare", 0, NULL, NULL,
                           "replay without creating the log's starting tree"},
    [OPTION_FORCE] = {"force", 0, NULL, NULL, "replay in place although the server looks live"},
    [OPTION_SNAPSHOT_PATH] = {"setup-nodes-snapshot-path", 0, "DIR", NULL,
                              "write the starting tree as a snapshot; replay nothing"},
    [OPTION_SNAPSHOT_FORMAT] = {"snapshot-format", 0, "NAME", NULL,
                                "keeper or zookeeper (as the folder's files, else keeper)"},
    [OPTION_ROWS] = {"rows", 0, NULL, NULL, "print each row as JSON, not a summary", INSPECT},
    [OPTION_TO] = {"to", 0, "FILE...", NULL, "the new side's results", COMPARE, GIVEN_AS_LIST},
    [OPTION_MAX_REGRESSION] = {"max-regression", 0, "PERCENT", NULL,
                               "exit 3 if the new side is worse by more than this", COMPARE},
    [OPTION_HELP] = {"help", 0, NULL, NULL, "show this help", ALL},
    [OPTION_VERSION] = {"version", 0, NULL, NULL, "show the version", ALL},
};
