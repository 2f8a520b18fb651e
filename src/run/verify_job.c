#include "run/verify_job.h"

#include "base/interrupt.h"
#include "console/log.h"
#include "report/verification_report.h"
#include "verify/probe_tree.h"

/* The result waits for the first; the second is long enough for an election. */
#define BRIEF_SEARCH_NS (1 * NS_PER_SECOND)
#define LAST_SEARCH_NS (5 * NS_PER_SECOND)

enum { REMOVAL_ATTEMPTS = 3 };

static Bytes root_of(const VerifyJob *job)
{
    return path_list_get(&job->roots.paths, 0);
}

static void announce_violations(VerifyJob *job)
{
    for (const ViolationExample *example; (example = verifier_next_example(job->verifier));) {
        Buffer heading = {0};
        verification_report_heading(&heading, example);
        log_line("%s: %s", buffer_text(&heading), example->seen);
        buffer_free(&heading);
    }
}

static void on_poll(Observer *self, const LoadStatus *status)
{
    (void)status;
    announce_violations((VerifyJob *)self);
}

bool verify_job_prepare(VerifyJob *job, Error *error)
{
    const EndpointList *endpoints = job->pool->endpoints;
    if (!endpoints->are_one_service)
        return error_set(error, "--verify compares the endpoints with each other, so they must be "
                                "members of one service");
    return probe_tree_create(pool_setup_session(job->pool), endpoints->count, &job->roots, error) ||
           error_prefix(error, "--verify needs a root of its own, at the top or below a chroot");
}

bool verify_job_start(VerifyJob *job, Error *error)
{
    if (job->roots.paths.count == 0)
        return true;
    job->observer.on_poll = on_poll;
    job->verifier = verifier_start(job->pool->endpoints, root_of(job), job->is_alone, error);
    if (job->verifier)
        log_detail("Verifying, with probes below %.*s", BYTES_SHOWN(root_of(job)));
    return job->verifier != NULL;
}

RunStatus verify_job_wait(VerifyJob *job, int64_t time_limit_ns)
{
    int64_t end_ns = time_limit_ns ? clock_now_ns() + time_limit_ns : NEVER_NS;
    while (clock_now_ns() < end_ns) {
        if (interrupt_received()) {
            log_line("Stopping the probes. %s received.", interrupt_received());
            return RUN_INTERRUPTED;
        }
        io_loop_turn(&job->pool->loop);
        announce_violations(job);
    }
    return RUN_COMPLETED;
}

/* Forgets the root once it is gone. */
static bool remove_tree(VerifyJob *job, int64_t search_ns, Error *error)
{
    bool is_removed = false;
    for (int attempt = 0; attempt < REMOVAL_ATTEMPTS && !is_removed; attempt++) {
        Session *session = pool_find_live(job->pool, NULL, clock_now_ns() + search_ns, error);
        if (!session)
            return false;
        PathList kept = {0};
        is_removed = tracked_roots_remove(&job->roots, session, false, &kept, error);
        path_list_free(&kept);
    }
    if (is_removed)
        tracked_roots_free(&job->roots);
    return is_removed;
}

void verify_job_finish(VerifyJob *job, Verification *verification)
{
    log_detail("---- Finishing the verification ----");
    verifier_request_end(job->verifier);
    while (!verifier_has_ended(job->verifier))
        io_loop_turn(&job->pool->loop);
    verifier_finish(job->verifier, verification);
    job->verifier = NULL;
    /* Below a chroot, the probes' ephemeral nodes would make any shard's setup tree look live. */
    if (verification->members_compared)
        remove_tree(job, BRIEF_SEARCH_NS, &(Error){""});
}

void verify_job_clean_up(VerifyJob *job)
{
    Error cause;
    if (job->roots.paths.count && !remove_tree(job, LAST_SEARCH_NS, &cause))
        log_line("Warning: the probes' tree %.*s is left on the server: %s",
                 BYTES_SHOWN(root_of(job)), cause.text);
    tracked_roots_free(&job->roots);
}
