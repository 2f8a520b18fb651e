/*
 * Internal to engine/: a thread whose sessions are all lost lends its workers to the others, so
 * that live sessions carry the whole load however many threads there are.
 */
#pragma once

#include "engine/load_thread.h"

/* Call now and then, between turns. True if the thread's workers may have changed. */
bool lending_step(LoadThread *thread);
