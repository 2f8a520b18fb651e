#include "engine/migration.h"

static bool is_idle(const Worker *worker)
{
    size_t idle = 0;
    for (const Request *request = worker->idle; request; request = request->next_idle)
        idle++;
    return idle == worker->request_count;
}

/* Gives up all workers if there is no session for them, else the migrated ones that can go home. */
static void release_workers(LoadThread *thread)
{
    Control *control = thread->control;
    for (Worker **link = &thread->workers, *worker; (worker = *link);) {
        bool is_migrated = worker->home != thread;
        worker->leaving =
            thread->live_count == 0 || (is_migrated && worker->home->has_live_session);
        if (!worker->leaving || !is_idle(worker)) {
            link = &worker->next;
            continue;
        }
        *link = worker->next;
        thread->migrated_count -= is_migrated;
        pthread_mutex_lock(&control->lock);
        worker->next = control->unassigned;
        control->unassigned = worker;
        control->unassigned_count++;
        pthread_mutex_unlock(&control->lock);
    }
}

/* Takes all its own, and a fair part of those whose thread is still cut off. */
static void adopt_workers(LoadThread *thread)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    size_t quota = control->unassigned_count / control->threads_with_sessions + 1;
    for (Worker **link = &control->unassigned, *worker; (worker = *link);) {
        bool is_migrated = worker->home != thread;
        if (is_migrated && (quota == 0 || worker->home->has_live_session)) {
            link = &worker->next;
            continue;
        }
        *link = worker->next;
        control->unassigned_count--;
        quota -= is_migrated;
        thread->migrated_count += is_migrated;
        worker->leaving = false;
        worker->next = thread->workers;
        thread->workers = worker;
    }
    pthread_mutex_unlock(&control->lock);
}

bool migration_step(LoadThread *thread)
{
    Control *control = thread->control;
    bool is_live = thread->live_count > 0;
    if (is_live != thread->has_live_session) {
        thread->has_live_session = is_live;
        if (is_live)
            control->threads_with_sessions++;
        else
            control->threads_with_sessions--;
    }
    bool releases = !is_live || thread->migrated_count;
    if (releases)
        release_workers(thread);
    bool adopts = is_live && control->unassigned_count;
    if (adopts)
        adopt_workers(thread);
    return adopts || releases;
}
