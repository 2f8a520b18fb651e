#include "run/impacts.h"

#include "run/shard_job.h"
#include "workload/footprint.h"

/* Fewer nodes than the setup makes, or a bare root, could be anyone's. */
enum { MIN_LEFT_OVER_NODES = 2, SURELY_ENOUGH_NODES = 100 };

static bool fits_job(const void *context, Bytes path, Stat stat)
{
    const Job *job = context;
    if (footprint_fits(&job->workload, path, stat))
        return true;
    if (job_is_scenario(job))
        return stat_is_ephemeral(stat) &&
               scenario_owns_session(job->scenario.scenario, stat.ephemeral_owner);
    if (!job_is_replay(job))
        return job_has_planned_tree(job) && preparation_may_make(&job->replay.preparation, path);
    /* Each shard plays its copy below a prefix of its own. */
    Bytes prefix = job->replay.settings.copies.prefix;
    size_t shared_bytes = path_parent(prefix).size + (path_parent(prefix).size > 1);
    return job->flags.launch.is_shard
               ? bytes_start_with(path,
                                  (Bytes){prefix.data, shared_bytes + strlen(SHARD_PREFIX_NAME)})
               : preparation_may_make(&job->replay.preparation, path);
}

static uint64_t count_enough(const void *context, Bytes root)
{
    const Job *job = context;
    uint64_t count = footprint_count_setup_nodes(&job->workload, root);
    return count < MIN_LEFT_OVER_NODES   ? MIN_LEFT_OVER_NODES
           : count < SURELY_ENOUGH_NODES ? count
                                         : SURELY_ENOUGH_NODES;
}

static Impact impact_of_job(const Job *job, const PathList *roots)
{
    Impact impact = {.is_expected = fits_job, .context = job, .count_enough = count_enough};
    for (size_t i = 0; i < roots->count; i++)
        if (job->endpoints.chroot.size || path_parent(path_list_get(roots, i)).size > 1)
            path_list_add(&impact.nested_roots, path_list_get(roots, i));
    return impact;
}

/* A run that was killed leaves its ephemeral nodes until its sessions expire. */
Impact impact_of_wipe(Job *job, const PathList *roots)
{
    if (job_has_planned_tree(job))
        preparation_index_nodes(&job->replay.preparation);
    Impact impact = impact_of_job(job, roots);
    impact.subject = "The setup wipes";
    impact.advice = "Give the setup a root of its own";
    impact.awaits_expected = true;
    path_list_add_all(&impact.cleared, roots);
    return impact;
}

static void add_uncovered(PathList *to, const PathList *from, const PathList *sorted_roots)
{
    for (size_t i = 0; i < from->count; i++)
        if (!path_list_sorted_covers(sorted_roots, path_list_get(from, i)))
            path_list_add(to, path_list_get(from, i));
}

/* Several processes may run one workload on one tree, each with its ephemeral nodes. */
Impact impact_of_load(const Job *job, const PathList *own_roots)
{
    PathList found = {0}, named = {0}, foreign = {0};
    footprint_list_changed(&job->workload, &found, &named);
    bool changes_reused_tree = job->flags.no_setup && (found.count || named.count);
    Impact impact = impact_of_job(job, changes_reused_tree ? &job->roots : &(PathList){0});
    impact.subject = "The load may overwrite or remove";
    impact.advice = "Write only below a root that the run's own setup creates";
    add_uncovered(&impact.existing, &found, own_roots);
    add_uncovered(&foreign, &named, own_roots);
    path_list_sort_unique(&impact.existing);
    path_list_sort_unique(&foreign);
    for (size_t i = 0; i < foreign.count; i++)
        if (!path_list_sorted_contains(&impact.existing, path_list_get(&foreign, i)))
            path_list_add(&impact.changed, path_list_get(&foreign, i));
    path_list_free(&found);
    path_list_free(&named);
    path_list_free(&foreign);
    return impact;
}

Impact impact_of_scenario(const Job *job)
{
    Impact impact = impact_of_job(job, &job->roots);
    impact.subject = "The script may overwrite or remove";
    impact.advice = "Leave out the setup, so that the script gets a private root";
    path_list_add_all(&impact.cleared, &job->roots);
    return impact;
}

static bool is_any_ephemeral(const void *context, Bytes path, Stat stat)
{
    (void)context, (void)path;
    return stat_is_ephemeral(stat);
}

static void add_placed(PathList *to, const PathList *from, const Preparation *preparation)
{
    Buffer scratch = {0};
    for (size_t copy = 0; copy < preparation->copies->count; copy++) {
        for (size_t i = 0; i < from->count; i++) {
            Bytes path = copies_place(preparation->copies, copy, path_list_get(from, i), &scratch);
            if (!path_list_sorted_covers(&preparation->setup_roots, path))
                path_list_add(to, path);
        }
    }
    buffer_free(&scratch);
}

/* A snapshot carries sessions over, which expire soon after the server has booted. */
Impact impact_of_replay(const Preparation *preparation)
{
    const LogWrites *writes = &preparation->plan->writes;
    Impact impact = {.subject = "The replay may overwrite or remove",
                     .advice = preparation->fills_gaps
                                   ? "Put the start tree below a new path with --prefix"
                                   : "Replay below a new path with --prefix",
                     .prefix_bytes = preparation->copies->prefix.size,
                     .is_expected = preparation->is_from_snapshot ? is_any_ephemeral : NULL,
                     .awaits_expected = true};
    if (preparation->is_in_place) {
        add_placed(&impact.changed, &writes->changed, preparation);
        add_placed(&impact.cleared, &writes->cleared, preparation);
        add_placed(&impact.scopes, &writes->roots, preparation);
    }
    if (preparation->fills_gaps && preparation->missing_nodes)
        add_uncovered(&impact.scopes, &preparation->roots, &preparation->setup_roots);
    return impact;
}
