#include <locale.h>

#include "base/interrupt.h"
#include "cli/help.h"
#include "cli/options.h"
#include "config/load.h"
#include "report/log.h"
#include "run/compare_command.h"
#include "run/inspect.h"
#include "run/job_plan_text.h"
#include "run/merge_command.h"
#include "run/run.h"
#include "run/show_command.h"
#include "run/snapshot_job.h"

static void print_warnings(const Config *config)
{
    size_t shown = 0;
    for (const ConfigWarning *warning = config->warnings; warning; warning = warning->next, shown++)
        log_line("Warning: %s", warning->text);
    if (config->warning_count > shown)
        log_line("Warning: %zu more warnings are not shown", config->warning_count - shown);
}

static Outcome write_snapshot(Job *job, const Arguments *arguments, Error *error)
{
    Snapshot *snapshot = snapshot_job_load(arguments->values[OPTION_SNAPSHOT_PATH],
                                           arguments->values[OPTION_SNAPSHOT_FORMAT], error);
    Outcome code = snapshot && job_plan(job, error) ? OUTCOME_OK : OUTCOME_BAD_INPUT;
    if (code == OUTCOME_OK) {
        replay_job_print_plan(&job->replay);
        if (!snapshot_job_write(snapshot, &job->replay.plan.tree, job->flags.dry_run, error))
            code = OUTCOME_FAILED;
    }
    snapshot_destroy(snapshot);
    return code;
}

static Outcome benchmark(Job *job, Error *error)
{
    if (!job_plan(job, error))
        return OUTCOME_BAD_INPUT;
    interrupt_install();
    job_print_plan(job);
    if (job->flags.dry_run)
        log_line("Dry run: the config is valid, and nothing was sent");
    return job->flags.dry_run ? OUTCOME_OK : run_job(job, error);
}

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

static Outcome run_config(Config *config, const Arguments *arguments, Error *error)
{
    const char *const *given = arguments->values;
    RunFlags flags = {.dry_run = given[OPTION_DRY_RUN],
                      .no_setup = given[OPTION_NO_SETUP],
                      .no_cleanup = given[OPTION_NO_CLEANUP],
                      .needs_no_host = given[OPTION_SNAPSHOT_PATH] ||
                                       (given[OPTION_LOG] && given[OPTION_DRY_RUN]),
                      .replay = {arguments->lists[OPTION_LOG].items,
                                 arguments->lists[OPTION_LOG].count, given[OPTION_NO_PREPARE],
                                 given[OPTION_FORCE]}};
    if (!detect_launch(arguments, &flags.launch, error))
        return OUTCOME_BAD_INPUT;
    Job job;
    Outcome code = job_read(&job, config, flags, error) ? OUTCOME_OK : OUTCOME_BAD_INPUT;
    print_warnings(config);
    if (code == OUTCOME_OK)
        code = given[OPTION_SNAPSHOT_PATH] ? write_snapshot(&job, arguments, error)
                                           : benchmark(&job, error);
    job_free(&job);
    return code;
}

static Outcome run_inspect(const Arguments *arguments, Error *error)
{
    if ((arguments->values[OPTION_ROWS] ? inspect_rows : inspect_summary)(
            arguments->operands.items, arguments->operands.count, error))
        return OUTCOME_OK;
    return ferror(stdout) ? OUTCOME_FAILED : OUTCOME_BAD_INPUT;
}

static Outcome run_compare(const Arguments *arguments, Error *error)
{
    const Words *base = &arguments->operands, *changed = &arguments->lists[OPTION_TO];
    return compare_results((CompareRequest){base->items, base->count, changed->items,
                                            changed->count,
                                            arguments->values[OPTION_MAX_REGRESSION]},
                           error);
}

static Outcome run_command(Arguments *arguments, Error *error)
{
    if (arguments->values[OPTION_HELP]) {
        help_print(stdout);
        return OUTCOME_OK;
    }
    if (arguments->values[OPTION_VERSION]) {
        puts("keeper-bench " KEEPER_BENCH_VERSION);
        return OUTCOME_OK;
    }
    if (arguments->command == COMMAND_INSPECT)
        return run_inspect(arguments, error);
    if (arguments->command == COMMAND_COMPARE)
        return run_compare(arguments, error);
    if (arguments->command == COMMAND_MERGE)
        return merge_results((MergeRequest){arguments->operands.items, arguments->operands.count,
                                            arguments->values[OPTION_OUTPUT],
                                            arguments->values[OPTION_HTML]},
                             error);
    if (arguments->command == COMMAND_REPORT)
        return show_results(arguments->operands.items, arguments->operands.count,
                            arguments->values[OPTION_HTML], error);
    const char *path = arguments->values[OPTION_CONFIG];
    bool has_config = path && path[0];
    if (!has_config && !arguments->values[OPTION_LOG]) {
        error_set(error, "Both --config and --input_request_log cannot be empty; see --help");
        return OUTCOME_BAD_INPUT;
    }
    Config *config = has_config ? config_load(path) : config_create("the command line");
    Outcome code = OUTCOME_BAD_INPUT;
    if (config->failed) {
        *error = config->error;
    } else {
        options_apply(arguments, config);
        code = run_config(config, arguments, error);
    }
    config_destroy(config);
    return code;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* what counts as printable must not depend on the user */
    Arguments arguments = {0};
    Error error;
    Outcome code = options_parse(argc, argv, &arguments, &error) ? run_command(&arguments, &error)
                                                                 : OUTCOME_BAD_INPUT;
    if (code != OUTCOME_OK)
        log_line("keeper-bench: %s%s", code == OUTCOME_MISSED ? "" : "error: ", error.text);
    options_free(&arguments);
    return (int)code;
}
