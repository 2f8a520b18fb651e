#include <locale.h>

#include "base/interrupt.h"
#include "cli/options.h"
#include "config/load.h"
#include "report/log.h"
#include "run/inspect.h"
#include "run/run.h"

typedef enum { EXIT_OK = 0, EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 } ExitCode;

static void print_warnings(const Config *config)
{
    size_t shown = 0;
    for (const ConfigWarning *warning = config->warnings; warning; warning = warning->next, shown++)
        log_line("Warning: %s", warning->text);
    if (config->warning_count > shown)
        log_line("Warning: %zu more warnings are not shown", config->warning_count - shown);
}

static ExitCode run_config(Config *config, const Arguments *arguments, Error *error)
{
    RunFlags flags = {.dry_run = arguments->values[OPTION_DRY_RUN],
                      .no_setup = arguments->values[OPTION_NO_SETUP],
                      .no_cleanup = arguments->values[OPTION_NO_CLEANUP]};
    Job job;
    ExitCode code = job_read(&job, config, flags, error) ? EXIT_OK : EXIT_BAD_INPUT;
    print_warnings(config);
    if (code == EXIT_OK) {
        interrupt_install();
        job_print_plan(&job);
        if (flags.dry_run)
            log_line("Dry run: the config is valid, and nothing was sent");
        else if (!run_job(&job, error))
            code = EXIT_RUN_FAILED;
    }
    job_free(&job);
    return code;
}

static ExitCode run_inspect(const Arguments *arguments, Error *error)
{
    bool ok = arguments->log_count ||
              error_set(error, "inspect needs a request log, or - for standard input");
    ok = ok && (arguments->values[OPTION_ROWS] ? inspect_rows : inspect_summary)(
                   arguments->logs, arguments->log_count, error);
    if (ok)
        return EXIT_OK;
    return ferror(stdout) ? EXIT_RUN_FAILED : EXIT_BAD_INPUT;
}

static ExitCode run_command(Arguments *arguments, Error *error)
{
    if (arguments->values[OPTION_HELP]) {
        options_print_help(stdout);
        return EXIT_OK;
    }
    if (arguments->values[OPTION_VERSION]) {
        puts("keeper-bench " KEEPER_BENCH_VERSION);
        return EXIT_OK;
    }
    if (arguments->command == COMMAND_INSPECT)
        return run_inspect(arguments, error);
    const char *path = arguments->values[OPTION_CONFIG];
    if (!path || path[0] == '\0') {
        error_set(error, "Both --config and --input_request_log cannot be empty; see --help");
        return EXIT_BAD_INPUT;
    }
    Config *config = config_load(path);
    ExitCode code = EXIT_BAD_INPUT;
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
    ExitCode code = options_parse(argc, argv, &arguments, &error) ? run_command(&arguments, &error)
                                                                  : EXIT_BAD_INPUT;
    if (code != EXIT_OK)
        log_line("keeper-bench: error: %s", error.text);
    options_free(&arguments);
    return (int)code;
}
