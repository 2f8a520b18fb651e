#include "shard/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

/*
 * MPI's launchers come first, as they also run inside Slurm's steps. PMI has no id for the run, but
 * srun sets its variables too, and then the step is the run. A batch script has SLURM_PROCID and
 * SLURM_NTASKS too, but only what srun starts has SLURM_STEP_NUM_TASKS. Kubernetes tells a pod
 * only its index.
 */
static const struct {
    const char *index, *count, *run_id[2];
} LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE", NULL}},
    {"PMI_RANK", "PMI_SIZE", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"JOB_COMPLETION_INDEX", "KEEPER_BENCH_SHARDS", {NULL, NULL}},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && value[0] ? value : NULL;
}

static bool parse_place(const char *index_text, const char *count_text, Shard *shard)
{
    uint64_t index, count;
    if (!text_to_unsigned(index_text, &index) || !text_to_unsigned(count_text, &count) ||
        index >= count || count > MAX_SHARDS)
        return false;
    *shard = (Shard){index, count};
    return true;
}

static bool read_flag(Launch *launch, const char *flag, Error *error)
{
    const char *slash = strchr(flag, '/');
    char *index = memory_format("%.*s", (int)strcspn(flag, "/"), flag);
    launch->is_shard = slash && parse_place(index, slash + 1, &launch->shard);
    launch->origin = "--shard";
    free(index);
    return launch->is_shard || strcasecmp(flag, "none") == 0 ||
           error_set(error,
                     "--shard: expected I/N, with I from 0 to N-1 and N up to %d, or 'none'; got "
                     "'%.60s'",
                     MAX_SHARDS, flag);
}

static bool set_run_id(Launch *launch, const char *first, const char *second, Error *error)
{
    int length = snprintf(launch->run_id, sizeof launch->run_id, "%s%s%s", first ? first : "",
                          first && second ? "." : "", second ? second : "");
    return length <= MAX_RUN_ID_BYTES ||
           error_set(error, "the run id may have at most %d bytes", MAX_RUN_ID_BYTES);
}

static bool read_environment(Launch *launch, bool takes_place, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++) {
        const char *index = variable(LAUNCHERS[i].index), *count = variable(LAUNCHERS[i].count);
        if (!index || !count)
            continue;
        if (takes_place) {
            if (!parse_place(index, count, &launch->shard))
                return error_set(error,
                                 "%s is '%.20s' and %s is '%.20s', which is no shard of up to %d",
                                 LAUNCHERS[i].index, index, LAUNCHERS[i].count, count, MAX_SHARDS);
            launch->is_shard = launch->shard.count > 1;
            launch->origin = LAUNCHERS[i].index;
        }
        return set_run_id(launch, variable(LAUNCHERS[i].run_id[0]),
                          variable(LAUNCHERS[i].run_id[1]), error);
    }
    if (takes_place && variable("JOB_COMPLETION_INDEX"))
        launch->warning = "JOB_COMPLETION_INDEX is set but KEEPER_BENCH_SHARDS is not, so this pod "
                          "runs alone; set that to the Job's completions, or give --shard none";
    return true;
}

bool launch_detect(Launch *launch, const char *shard_flag, const char *run_id_flag, Error *error)
{
    *launch = (Launch){.shard = {0, 1}};
    if ((shard_flag && !read_flag(launch, shard_flag, error)) ||
        !read_environment(launch, !shard_flag, error))
        return false;
    if (run_id_flag && !launch->origin)
        return error_set(error, "--run-id needs --shard, or a launcher that tells the shard");
    const char *given = run_id_flag ? run_id_flag : variable("KEEPER_BENCH_RUN_ID");
    return (!given && launch->run_id[0]) ||
           set_run_id(launch, given ? given : "default", NULL, error);
}
