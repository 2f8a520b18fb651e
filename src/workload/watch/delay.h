/* Times watch notifications from the send of the generated writes that caused them. */
#pragma once

#include "engine/source.h"
#include "workload/workload.h"

/* NULL unless the requests both write and set watches. Each reply's context must be a Plan. */
WatchTimer *watch_delay_create(const Workload *workload);

/* Takes NULL too. */
void watch_delay_destroy(WatchTimer *timer);
