#include "config/builtins.h"

#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

/* The build makes these from the files. */
extern const char EXAMPLE_mixed[], EXAMPLE_read_heavy[], EXAMPLE_write_heavy[],
    EXAMPLE_watch_fan_out[], EXAMPLE_replicated_inserts[], EXAMPLE_locks[], EXAMPLE_example[],
    EXAMPLE_capacity_search[], EXAMPLE_ci_gate[], EXAMPLE_lock[], EXAMPLE_election[],
    EXAMPLE_counter[], EXAMPLE_queue[], EXAMPLE_registry[], EXAMPLE_churn[],
    EXAMPLE_clickhouse_insert[];

const Builtin BUILTINS[] = {
    {"mixed", "four reads to a write, of small nodes; the default", EXAMPLE_mixed, false},
    {"read-heavy", "mostly reads, with hot nodes", EXAMPLE_read_heavy, false},
    {"write-heavy", "mostly writes, several in flight", EXAMPLE_write_heavy, false},
    {"watch-fan-out", "many sessions watch a few nodes", EXAMPLE_watch_fan_out, false},
    {"replicated-inserts", "the requests of inserts into ReplicatedMergeTree",
     EXAMPLE_replicated_inserts, false},
    {"locks", "the requests of a lock service, in no order", EXAMPLE_locks, false},
    {"example", "a little of everything", EXAMPLE_example, false},
    {"capacity-search", "the highest rate with a p99 within 20 ms", EXAMPLE_capacity_search, false},
    {"ci-gate", "a fixed rate, with thresholds", EXAMPLE_ci_gate, false},
    {"lock", "workers contend for one lock", EXAMPLE_lock, true},
    {"election", "leaders resign or close their session", EXAMPLE_election, true},
    {"counter", "compare and set under contention", EXAMPLE_counter, true},
    {"queue", "producers and consumers", EXAMPLE_queue, true},
    {"registry", "instances come and go, and watchers follow them", EXAMPLE_registry, true},
    {"churn", "clients connect, register and close", EXAMPLE_churn, true},
    {"clickhouse-insert", "replicas commit parts and follow a shared log",
     EXAMPLE_clickhouse_insert, true},
};
const size_t BUILTIN_COUNT = COUNT_OF(BUILTINS);

const Builtin *builtin_find(const char *name, Error *error)
{
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < BUILTIN_COUNT; i++) {
        if (strcasecmp(name, BUILTINS[i].name) == 0)
            return &BUILTINS[i];
        spelling_consider(&spelling, BUILTINS[i].name);
    }
    if (spelling.nearest)
        error_set(error, "no workload is named '%.60s'; did you mean '%s'?", name,
                  spelling.nearest);
    else
        error_set(error,
                  "no workload is named '%.60s'; 'keeper-bench workloads' lists them, and a script "
                  "of your own goes after --scenario",
                  name);
    return NULL;
}
