#include "engine/lending.h"

static bool has_landed(const Worker *worker)
{
    size_t idle = 0;
    for (const Flight *flight = worker->idle; flight; flight = flight->next_idle)
        idle++;
    return idle == worker->flight_count;
}

/* Gives up all workers if there is no session for them, else the guests that can go home. */
static void release_workers(LoadThread *thread)
{
    Control *control = thread->control;
    for (Worker **link = &thread->workers, *worker; (worker = *link);) {
        bool is_guest = worker->home != thread;
        worker->leaving = thread->live_count == 0 || (is_guest && worker->home->has_live_session);
        if (!worker->leaving || !has_landed(worker)) {
            link = &worker->next;
            continue;
        }
        *link = worker->next;
        thread->guest_count -= is_guest;
        pthread_mutex_lock(&control->lock);
        worker->next = control->stranded;
        control->stranded = worker;
        control->stranded_count++;
        pthread_mutex_unlock(&control->lock);
    }
}

/* Takes all its own, and a fair part of those whose thread is still cut off. */
static void adopt_workers(LoadThread *thread)
{
    Control *control = thread->control;
    pthread_mutex_lock(&control->lock);
    size_t quota = control->stranded_count / control->threads_with_sessions + 1;
    for (Worker **link = &control->stranded, *worker; (worker = *link);) {
        bool is_guest = worker->home != thread;
        if (is_guest && (quota == 0 || worker->home->has_live_session)) {
            link = &worker->next;
            continue;
        }
        *link = worker->next;
        control->stranded_count--;
        quota -= is_guest;
        thread->guest_count += is_guest;
        worker->leaving = false;
        worker->next = thread->workers;
        thread->workers = worker;
    }
    pthread_mutex_unlock(&control->lock);
}

bool lending_step(LoadThread *thread)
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
    bool releases = !is_live || thread->guest_count;
    if (releases)
        release_workers(thread);
    bool adopts = is_live && control->stranded_count;
    if (adopts)
        adopt_workers(thread);
    return adopts || releases;
}
