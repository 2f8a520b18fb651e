/* Internal to scenario/: its workers, and what they share. */
#pragma once

#include <pthread.h>

#include "base/hash_map.h"
#include "engine/iterations.h"
#include "scenario/sandbox.h"
#include "scenario/scenario.h"

typedef struct ScriptWorker ScriptWorker;

/* The Lua state of one load thread. Its workers share the compiled script, and no variable. */
typedef struct {
    alignas(CACHE_LINE_BYTES) Sandbox sandbox;
    Scenario *scenario;
    int script_ref, zk_ref, stat_ref, fallbacks_ref; /* in Lua's registry */
    Buffer path, body;                               /* of the request that is being made */
    Error traceback;                                 /* of the last error */
    bool keeps_traceback;                            /* that error is being raised again */
    NamedFigures totals;                             /* of its counters, over the whole run */
    NamedFigures timing_names;                       /* that the scenario has admitted */
    uint64_t events_heard;
} Interpreter;

/* One of the pool's sessions, and the sessions that take its place. */
typedef struct {
    WatchListener listener;
    Session *session;
    Interpreter *interpreter;
    size_t worker_count;
    int64_t id; /* to which `watched` belongs */
    struct WatchedNode *watched;
    bool has_recursive_watch;
    Buffer ephemeral_owners; /* int64_t: the ids that have made such nodes and were not closed */
} ScriptSession;

/* The script's functions, and one of ours that goes before `check`. */
typedef enum {
    CALL_NONE,
    CALL_SETUP,
    CALL_START,
    CALL_ITERATION,
    CALL_BACKGROUND,
    CALL_CATCH_UP,
    CALL_CHECK,
} Call;

struct ScriptWorker {
    PinnedWorker pinned;
    Request request;
    Interpreter *interpreter;
    ScriptSession *session;
    size_t
        number; /* from 1, over all shards; 0 for the coordinator, which runs `setup` and `check` */
    lua_State *coroutine;
    int coroutine_ref, globals_ref;
    Random random;

    Call call;            /* under way, or else the next */
    bool is_running;      /* that call has begun */
    bool awaits_reply;    /* it has not been cut off since it sent `request` */
    int result_count;     /* pushed for the coroutine's next resumption */
    int32_t fault;        /* the code that a request of this call last raised, or ZOK */
    size_t stopped_waits; /* of this call, since the worker should stop */
    int64_t until_ns;     /* of a sleep or a wait */
    int64_t holding_id;   /* the session on which it has a watch or an ephemeral node, or 0 */

    /* Of `request`. */
    Opcode opcode;
    unsigned watch_kind;
    Buffer path;
    size_t charged_bytes;

    Buffer events; /* a type and a sized path each */
    size_t events_taken_bytes, event_count;
    uint64_t last_event; /* of its interpreter's `events_heard` */
    bool has_too_many_events;
};

enum { MAX_SHARED_TEXTS = 64, MAX_SHARED_TEXT_BYTES = 1024 };

/* See bench.share. */
typedef struct {
    char name[MAX_FIGURE_NAME_BYTES + 1];
    uint8_t text[MAX_SHARED_TEXT_BYTES];
    size_t text_bytes;
} SharedText;

struct Scenario {
    const ScenarioSettings *settings;
    ScenarioPlan plan;
    Buffer source; /* the text as it is compiled */
    MemoryBudget budget;
    int64_t origin_ns;     /* of bench.now */
    uint32_t stamp_tag;    /* differs for each process, and each load of it */
    json_object *declared; /* what bench.param was asked for; only while the script is examined */
    bool has_setup, has_start, has_check;

    Interpreter *interpreters;
    size_t interpreter_count;
    ScriptSession *sessions;
    size_t session_count;
    ScriptWorker *workers; /* `plan.worker_count`, and then the coordinator */
    WaitingSource waiting;
    bool is_load;        /* and not one of the phases around it */
    NamedFigures totals; /* of all shards, for `check` */

    pthread_mutex_t lock; /* guards the rest */
    NamedFigures timing_names, counter_names;
    ScenarioResult result;
    SharedText shared[MAX_SHARED_TEXTS];
    size_t shared_count;
    PathList printed;
    size_t printed_count;
    bool has_noted_substitute;
};

static inline ScriptWorker *worker_of(lua_State *coroutine)
{
    return *(ScriptWorker **)lua_getextraspace(coroutine);
}

static inline Scenario *scenario_of(const ScriptWorker *worker)
{
    return worker->interpreter->scenario;
}

/* What a lua_KFunction has first, and seldom needs. */
#define CONTINUATION(name)                                                                         \
    static int name(lua_State *lua, __attribute__((unused)) int status,                            \
                    __attribute__((unused)) lua_KContext context)
