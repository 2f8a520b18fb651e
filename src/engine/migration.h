/*
 * Internal to engine/: a thread whose sessions are all lost hands its workers to the others, so
 * that live sessions carry the whole load however many threads there are.
 */
#pragma once

#include "engine/thread_state.h"

/* Call now and then, between turns. True if the thread's workers may have changed. */
bool migration_step(LoadThread *thread);
