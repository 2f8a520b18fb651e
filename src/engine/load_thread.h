/* Internal to engine/: one event loop with its own sessions, workers and tally. */
#pragma once

#include "base/random.h"
#include "engine/pacer.h"
#include "engine/strain.h"

typedef struct LoadThread LoadThread;

/*
 * In a closed loop it keeps `pipeline_depth` requests in flight, each on a random live session of
 * its thread. In an open one it follows its lane.
 */
typedef struct Worker {
    alignas(CACHE_LINE_BYTES) void *state; /* the source's */
    Random session_choice;
    Flight *idle;     /* those of its flights that are not in the air */
    uint8_t *flights; /* records of the source's size; NULL if each was allocated when needed */
    size_t flight_count;
    LoadThread *home;
    bool leaving; /* for another thread, once its flights have landed */
    struct Worker *next;
    Lane lane;
} Worker;

/* A session and what its thread knows about it. */
typedef struct Seat {
    LoadThread *thread;
    Session *session;
    size_t live_index;
    int64_t lost_ns;
    /* The pacer's. */
    size_t in_flight, roomy_index;
    bool has_room;
} Seat;

typedef enum { DRIVE_CLOSED_LOOP, DRIVE_OPEN_LOOP, DRIVE_BY_SOURCE } Drive;

struct LoadThread {
    alignas(CACHE_LINE_BYTES) Control *control;
    Drive drive;
    IoLoop loop;
    Session **live;
    size_t live_count;
    size_t in_flight;
    int64_t last_reply_ns, noted_reply_ns;
    Tally tally;
    Worker *workers;
    size_t guest_count; /* workers whose home is another thread */
    atomic_bool has_live_session;
    Seat *seats;
    size_t seat_count;
    const Session *first_lost; /* only without continue_on_error */
    Random jitter;
    Pacer pacer;
    StrainGauge gauge;
    uint8_t errors_described[ERROR_CODE_COUNT];
    unsigned collections_done; /* under the control's lock, as is `finished` */
    bool finished;
    pthread_t id;
};

/* Makes room for `max_sessions`. Free the thread even after a failure. */
bool load_thread_init(LoadThread *thread, Control *control, size_t max_sessions,
                      size_t endpoint_count, Error *error);

/* Returns its sessions to `home`. */
void load_thread_free(LoadThread *thread, IoLoop *home);

void load_thread_add_worker(LoadThread *thread, Worker *worker);

/* The thread's body. It waits for the control's `started`. */
void *load_thread_run(void *thread);
