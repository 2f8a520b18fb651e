/* Internal to engine/: a load thread's life, and the turns of its event loop. */
#pragma once

#include "engine/thread_state.h"

/* Makes room for `max_sessions`. Free the thread even after a failure. */
bool load_thread_init(LoadThread *thread, Control *control, size_t max_sessions,
                      size_t endpoint_count, Error *error);

/* Returns its sessions to `home`. */
void load_thread_free(LoadThread *thread, IoLoop *home);

void load_thread_add_worker(LoadThread *thread, Worker *worker);

/* The thread's body. It waits for the control's `started`. */
void *load_thread_run(void *thread);
