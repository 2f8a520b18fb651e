#include <locale.h>
#include <signal.h>

#include "cli/help.h"
#include "cli/run_config.h"
#include "commands/benchmark.h"
#include "commands/compare.h"
#include "commands/convert.h"
#include "commands/inspect.h"
#include "commands/merge.h"
#include "commands/report.h"
#include "commands/series.h"
#include "commands/workloads.h"
#include "config/load.h"
#include "console/log.h"

static bool detect_launch(const Arguments *arguments, Launch *launch, Error *error)
{
    if (!launch_detect(launch, arguments->values[OPTION_SHARD], arguments->values[OPTION_RUN_ID],
                       error))
        return false;
    if (launch->warning)
        log_line("Warning: %s", launch->warning);
    return !launch->is_shard || !arguments->values[OPTION_SNAPSHOT_PATH] ||
           error_set(
               error,
               "writing a snapshot cannot be sharded, and %s makes this a shard; run it alone",
               launch->origin);
}

static LogSource log_source_of(const Arguments *arguments, const Words *paths)
{
    return (LogSource){paths->items,
                       paths->count,
                       {arguments->server_ports, arguments->lists[OPTION_SERVER_PORT].count}};
}

typedef struct {
    const Arguments *arguments;
    const Config *file;
} ConfigSource;

static Config *make_config(const void *context, Assignment *more, size_t count)
{
    const ConfigSource *source = context;
    return run_config_make(source->arguments, source->file, more, count);
}

static Outcome run_series(const Config *file, const Arguments *arguments, BenchmarkRequest run,
                          Error *error)
{
    const char *const *given = arguments->values;
    SeriesFlags flags = {arguments->sweeps, arguments->lists[OPTION_SWEEP].count,
                         given[OPTION_REPEAT], arguments->against};
    return benchmark_series(&(SeriesRequest){run, flags, given[OPTION_OUTPUT_DIR],
                                             given[OPTION_MAX_REGRESSION], given[OPTION_FORMAT],
                                             make_config, &(ConfigSource){arguments, file}},
                            error);
}

static Outcome run_config(const Config *file, const Arguments *arguments, Error *error)
{
    const char *const *given = arguments->values;
    RunFlags flags = {.dry_run = given[OPTION_DRY_RUN],
                      .no_setup = given[OPTION_NO_SETUP],
                      .no_cleanup = given[OPTION_NO_CLEANUP],
                      .force = given[OPTION_FORCE],
                      .is_called_as_clickhouse = arguments->is_called_as_clickhouse,
                      .metrics_address = given[OPTION_METRICS_LISTEN],
                      .needs_no_host = given[OPTION_SNAPSHOT_PATH] ||
                                       (run_config_names_load(arguments) && given[OPTION_DRY_RUN]),
                      .replay = {log_source_of(arguments, &arguments->lists[OPTION_LOG]),
                                 given[OPTION_NO_PREPARE]}};
    if (!detect_launch(arguments, &flags.launch, error))
        return OUTCOME_BAD_INPUT;
    BenchmarkRequest request = {flags, given[OPTION_STRICT], given[OPTION_SNAPSHOT_PATH],
                                given[OPTION_SNAPSHOT_FORMAT]};
    if (options_ask_for_series(arguments))
        return run_series(file, arguments, request, error);
    Config *config = run_config_make(arguments, file, NULL, 0);
    Outcome outcome = benchmark_config(config, &request, error);
    config_destroy(config);
    return outcome;
}

static Outcome run_benchmark(const Arguments *arguments, Error *error)
{
    const char *path = arguments->values[OPTION_CONFIG];
    /* An empty --config is most likely a variable that was not set. */
    bool has_config = path && path[0], takes_default = !path && arguments->hosts;
    if (!has_config && !takes_default && !run_config_names_load(arguments) &&
        !arguments->values[OPTION_VERIFY]) {
        error_set(error, "Both --config and --input-request-log cannot be empty; for the default "
                         "workload, give -h HOST alone; see --help");
        return OUTCOME_BAD_INPUT;
    }
    Config *file = has_config ? config_load(path) : config_create("the command line");
    if (file->failed)
        *error = file->error;
    Outcome outcome = file->failed ? OUTCOME_BAD_INPUT : run_config(file, arguments, error);
    config_destroy(file);
    return outcome;
}

static Outcome run_inspect(const Arguments *arguments, Error *error)
{
    if ((arguments->values[OPTION_ROWS] ? inspect_rows : inspect_summary)(
            log_source_of(arguments, &arguments->operands), error))
        return OUTCOME_OK;
    return ferror(stdout) ? OUTCOME_FAILED : OUTCOME_BAD_INPUT;
}

static Outcome run_convert(const Arguments *arguments, Error *error)
{
    const char *const *given = arguments->values;
    return convert_logs(&(ConvertRequest){log_source_of(arguments, &arguments->operands),
                                          given[OPTION_OUTPUT], given[OPTION_FROM],
                                          given[OPTION_UNTIL], given[OPTION_UNDER],
                                          given[OPTION_MASK]},
                        error);
}

static Outcome run_compare(const Arguments *arguments, Error *error)
{
    const Words *base = &arguments->operands, *changed = &arguments->lists[OPTION_TO];
    return compare_results(
        (CompareRequest){base->items, base->count, changed->items, changed->count,
                         arguments->values[OPTION_MAX_REGRESSION], arguments->values[OPTION_STRICT],
                         arguments->values[OPTION_FORMAT], arguments->values[OPTION_HTML]},
        error);
}

static Outcome run_command(Arguments *arguments, Error *error)
{
    if (arguments->values[OPTION_HELP]) {
        help_print(stdout, arguments->command);
        return OUTCOME_OK;
    }
    if (arguments->values[OPTION_VERSION]) {
        puts("keeper-bench " KEEPER_BENCH_VERSION);
        return OUTCOME_OK;
    }
    if (arguments->command == COMMAND_INSPECT)
        return run_inspect(arguments, error);
    if (arguments->command == COMMAND_CONVERT)
        return run_convert(arguments, error);
    if (arguments->command == COMMAND_COMPARE)
        return run_compare(arguments, error);
    if (arguments->command == COMMAND_MERGE)
        return merge_results((MergeRequest){arguments->operands.items, arguments->operands.count,
                                            arguments->values[OPTION_OUTPUT],
                                            arguments->values[OPTION_HTML]},
                             error);
    if (arguments->command == COMMAND_REPORT)
        return show_results((ReportRequest){arguments->operands.items, arguments->operands.count,
                                            arguments->values[OPTION_FORMAT],
                                            arguments->values[OPTION_HTML]},
                            error);
    if (arguments->command == COMMAND_WORKLOADS)
        return show_workloads(arguments->operands.count ? arguments->operands.items[0] : NULL,
                              error);
    return run_benchmark(arguments, error);
}

/* Scripts that were written for `clickhouse keeper-bench` look for its words. */
static const char *failure_heading(const Arguments *arguments, Outcome code)
{
    if (code == OUTCOME_MISSED)
        return "";
    return arguments->is_called_as_clickhouse && arguments->command == COMMAND_RUN
               ? "error: Got exception while trying to run benchmark: "
               : "error: ";
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* what counts as printable must not depend on the user */
    signal(SIGXFSZ, SIG_IGN);       /* a file above `ulimit -f` is then an ordinary error */
    Arguments arguments = {0};
    Error error;
    Outcome code = options_parse(argc, argv, &arguments, &error) ? run_command(&arguments, &error)
                                                                 : OUTCOME_BAD_INPUT;
    if (code != OUTCOME_OK)
        log_line("keeper-bench: %s%s", failure_heading(&arguments, code), error.text);
    options_free(&arguments);
    return (int)code;
}
