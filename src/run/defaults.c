#include "run/defaults.h"

#include "base/memory.h"
#include "client/endpoint.h"
#include "engine/settings.h"
#include "replay/settings.h"
#include "run/goals.h"
#include "scenario/settings.h"
#include "workload/request_spec.h"
#include "workload/setup_spec.h"

static const ConfigDefault *const TABLES[] = {ENDPOINT_DEFAULTS, ENGINE_DEFAULTS,  GOAL_DEFAULTS,
                                              REPLAY_DEFAULTS,   REQUEST_DEFAULTS, SETUP_DEFAULTS,
                                              SCENARIO_DEFAULTS};

const ConfigDefault *defaults_find(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const ConfigDefault *row = TABLES[i]; row->key; row++)
            if (strcmp(row->key, key) == 0)
                return row;
    return NULL;
}
