#include "commands/benchmark.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "commands/snapshot.h"
#include "console/log.h"
#include "run/job_plan_text.h"
#include "run/run.h"

static void print_warnings(const Config *config)
{
    size_t shown = 0;
    for (const ConfigWarning *warning = config->warnings; warning; warning = warning->next, shown++)
        log_line("Warning: %s", warning->text);
    if (config->warning_count > shown)
        log_line("Warning: %zu more warnings are not shown", config->warning_count - shown);
}

bool benchmark_require_no_warning(const Config *config, Error *error)
{
    return config->warning_count == 0 ||
           error_set(error, "--strict: the config has %zu warning%s; see above",
                     config->warning_count, config->warning_count == 1 ? "" : "s");
}

static Outcome write_snapshot(Job *job, const BenchmarkRequest *request, Error *error)
{
    Snapshot *snapshot =
        snapshot_job_load(request->snapshot_folder, request->snapshot_format, error);
    Outcome code = snapshot && job_plan(job, error) ? OUTCOME_OK : OUTCOME_BAD_INPUT;
    if (code == OUTCOME_OK) {
        replay_job_print_plan(&job->replay);
        if (!snapshot_job_write(snapshot, &job->replay.plan.tree, &job->replay.settings.copies,
                                job->flags.dry_run, error))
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
    log_set_brief(terminal_of(STDERR_FILENO).is_interactive && !job->flags.dry_run);
    job_print_plan(job);
    if (job->flags.dry_run)
        log_line("Dry run: the config is valid, and nothing was sent");
    return job->flags.dry_run ? OUTCOME_OK : run_job(job, error);
}

Outcome benchmark_config(Config *config, const BenchmarkRequest *request, Error *error)
{
    Job job;
    Outcome code = job_read(&job, config, request->flags, error) ? OUTCOME_OK : OUTCOME_BAD_INPUT;
    print_warnings(config);
    if (code == OUTCOME_OK && request->is_strict && !benchmark_require_no_warning(config, error))
        code = OUTCOME_BAD_INPUT;
    if (code == OUTCOME_OK)
        code = request->snapshot_folder ? write_snapshot(&job, request, error)
                                        : benchmark(&job, error);
    job_free(&job);
    return code;
}
