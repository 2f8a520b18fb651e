/* Internal to scenario/: takes each watch event to the workers of its session that asked for it. */
#pragma once

#include "scenario/state.h"

enum { MAX_QUEUED_EVENTS = 10000 }; /* for each worker */

/* One bit each. */
enum { ON_DATA = 1, ON_CHILDREN = 2, ON_ALL_CHANGES = 4, ON_SUBTREE = 8 };

void events_listen(ScriptSession *session);

/* The server has set that watch for the worker. False past the limit on memory. */
bool events_note_watch(ScriptWorker *worker, Bytes path, unsigned kind);

void events_forget_watches(ScriptSession *session);

/* The oldest event. Its path lasts until the thread's loop turns. False if there is none. */
bool events_take(ScriptWorker *worker, WatchEvent *event);

void events_forget_queue(ScriptWorker *worker);
