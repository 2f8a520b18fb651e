#include "scenario/sandbox.h"

#include <lualib.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    TICKS_PER_SECOND = 4,
    MAX_TICKS = SANDBOX_MAX_SECONDS * TICKS_PER_SECOND,
    RESERVATION_BYTES = 256 << 10,
    BLOCK_OVERHEAD_BYTES = 16, /* malloc's */
    MAX_SPARE_BLOCKS = 4096,
    MAX_TRACEBACK_CALLS = 6,
};

typedef enum { STOP_FOR_TIME = 1, STOP_FOR_MEMORY } StopCause;

/* What the thread is running. Its signal handler reads this too. */
static _Thread_local struct {
    sigjmp_buf *volatile exit; /* NULL outside sandbox_run */
    lua_State *volatile coroutine;
    volatile sig_atomic_t ticks, is_allocating, has_timer;
} current;

/* ---- Time ---- */

static void stop_for_time(lua_State *coroutine, lua_Debug *where)
{
    (void)coroutine, (void)where;
    siglongjmp(*current.exit, STOP_FOR_TIME);
}

/*
 * A hook that is always set would halve a script's speed, so the handler sets one, as Lua allows.
 * A loop inside Lua's own library, such as a pattern's, never gets to the hook, and holds no lock.
 */
static void on_tick(int number)
{
    (void)number;
    if (!current.exit || ++current.ticks < MAX_TICKS)
        return;
    if (current.ticks == MAX_TICKS)
        lua_sethook(current.coroutine, stop_for_time, LUA_MASKCALL | LUA_MASKCOUNT, 1);
    else if (!current.is_allocating)
        stop_for_time(NULL, NULL);
}

static pthread_key_t timer_key;

static void delete_timer(void *timer)
{
    timer_delete(*(timer_t *)timer);
}

static void install_handler(void)
{
    pthread_key_create(&timer_key, delete_timer);
    sigaction(SIGVTALRM,
              &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER},
              NULL);
}

/* It counts the thread's CPU time, so a process that was paused is not taken for a loop. */
static void start_timer(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local timer_t timer;
    pthread_once(&once, install_handler);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = gettid();
    memory_require(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) ? NULL : &timer);
    pthread_setspecific(timer_key, &timer);
    struct timespec tick = {.tv_nsec = NS_PER_SECOND / TICKS_PER_SECOND};
    timer_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL);
    current.has_timer = true;
}

void sandbox_restart_clock(void)
{
    if (current.ticks && current.ticks < MAX_TICKS - 1) /* a tick may come in between */
        current.ticks = 0;
}

/* ---- Memory ---- */

bool sandbox_charge(Sandbox *sandbox, size_t bytes)
{
    MemoryBudget *budget = sandbox->budget;
    if (bytes > budget->limit_bytes)
        return false;
    if (sandbox->used_bytes + bytes > sandbox->reserved_bytes) {
        size_t step = bytes + RESERVATION_BYTES;
        if (atomic_fetch_add(&budget->used_bytes, step) + step > budget->limit_bytes) {
            budget->used_bytes -= step;
            return false;
        }
        sandbox->reserved_bytes += step;
    }
    sandbox->used_bytes += bytes;
    return true;
}

void sandbox_refund(Sandbox *sandbox, size_t bytes)
{
    assert(bytes <= sandbox->used_bytes);
    sandbox->used_bytes -= bytes;
    size_t spare = sandbox->reserved_bytes - sandbox->used_bytes;
    if (spare > 4 * RESERVATION_BYTES) {
        sandbox->budget->used_bytes -= spare - RESERVATION_BYTES;
        sandbox->reserved_bytes -= spare - RESERVATION_BYTES;
    }
}

void sandbox_describe_memory_limit(const Sandbox *sandbox, Error *error)
{
    error_set(error,
              "the script's memory passes the limit of %zu MiB for all workers "
              "(scenario.max_memory_mib)",
              sandbox->budget->limit_bytes >> 20);
}

static size_t cost_of(size_t bytes)
{
    return bytes ? bytes + BLOCK_OVERHEAD_BYTES : 0;
}

typedef struct SpareBlock {
    struct SpareBlock *next;
} SpareBlock;

static size_t size_class_of(size_t bytes)
{
    return (bytes + BLOCK_STEP_BYTES - 1) / BLOCK_STEP_BYTES;
}

/* As realloc, but that it frees with a size of 0. */
static void *resize(SpareBlocks *spares, void *block, size_t old_bytes, size_t new_bytes)
{
    size_t size_class = size_class_of(new_bytes ? new_bytes : old_bytes);
    bool is_small = size_class < BLOCK_SIZE_COUNT;
    if (!block && new_bytes && is_small && spares->by_size[size_class]) {
        SpareBlock *spare = spares->by_size[size_class];
        spares->by_size[size_class] = spare->next;
        spares->count--;
        return spare;
    }
    if (new_bytes)
        return memory_require(realloc(block, size_class * BLOCK_STEP_BYTES));
    if (block && is_small && spares->count < MAX_SPARE_BLOCKS) {
        *(SpareBlock *)block = (SpareBlock){spares->by_size[size_class]};
        spares->by_size[size_class] = block;
        spares->count++;
    } else {
        free(block);
    }
    return NULL;
}

static void free_spares(SpareBlocks *spares)
{
    for (size_t i = 0; i < BLOCK_SIZE_COUNT; i++)
        for (SpareBlock *spare = spares->by_size[i], *next; spare; spare = next) {
            next = spare->next;
            free(spare);
        }
}

/* Lua's own error for a lack of memory would not do, as a script can catch that. */
static void *allocate(void *context, void *block, size_t old_bytes, size_t new_bytes)
{
    Sandbox *sandbox = context;
    size_t old_cost = block ? cost_of(old_bytes) : 0, new_cost = cost_of(new_bytes);
    if (new_cost <= old_cost) {
        sandbox_refund(sandbox, old_cost - new_cost);
    } else if (!sandbox_charge(sandbox, new_cost - old_cost)) {
        if (current.exit)
            siglongjmp(*current.exit, STOP_FOR_MEMORY);
        sandbox->budget->used_bytes += new_cost - old_cost;
        sandbox->reserved_bytes += new_cost - old_cost;
        sandbox->used_bytes += new_cost - old_cost;
    }
    current.is_allocating = true;
    void *moved = resize(&sandbox->spares, block, old_bytes, new_bytes);
    current.is_allocating = false;
    return moved;
}

/* ---- Running ---- */

void sandbox_traceback(lua_State *coroutine, Error *traceback)
{
    Buffer text = {0};
    lua_Debug call;
    int count = 0;
    for (int level = 0; count <= MAX_TRACEBACK_CALLS && lua_getstack(coroutine, level, &call);
         level++) {
        lua_getinfo(coroutine, "Sln", &call);
        if (call.currentline <= 0)
            continue;
        if (count++ == MAX_TRACEBACK_CALLS)
            buffer_printf(&text, ", and more");
        else
            buffer_printf(&text, "%s%s:%d%s%.40s", text.size ? ", called from " : "",
                          call.short_src, call.currentline, call.name ? " in " : "",
                          call.name ? call.name : "");
    }
    error_set(traceback, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void stop(Sandbox *sandbox, StopCause cause)
{
    Error reason, traceback;
    if (cause == STOP_FOR_MEMORY)
        sandbox_describe_memory_limit(sandbox, &reason);
    else
        error_set(&reason,
                  "the script has run for %d s without a request or a wait; it seems to be in an "
                  "endless loop",
                  SANDBOX_MAX_SECONDS);
    sandbox_traceback(current.coroutine, &traceback);
    error_set(&sandbox->why_stopped, "%s%s%s", reason.text,
              traceback.text[0] ? "; traceback: " : "", traceback.text);
    sandbox->is_stopped = true;
}

bool sandbox_run(Sandbox *sandbox, lua_State *coroutine, void (*work)(void *), void *context)
{
    assert(!current.exit);
    if (sandbox->is_stopped)
        return false;
    if (!current.has_timer)
        start_timer();
    sigjmp_buf exit;
    current.coroutine = coroutine;
    current.ticks = 0;
    StopCause cause = STOP_FOR_TIME;
    switch (sigsetjmp(exit, 0)) {
    case 0:
        current.exit = &exit;
        work(context);
        current.exit = NULL;
        if (current.ticks < MAX_TICKS) /* else the hook is set, and has not been reached */
            return true;
        break;
    case STOP_FOR_MEMORY:
        cause = STOP_FOR_MEMORY;
        break;
    }
    current.exit = NULL;
    stop(sandbox, cause);
    return false;
}

/* ---- The libraries ---- */

/* A finaliser would run at any moment, and out of the hook's reach. */
static int set_metatable_without_finaliser(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_argexpected(lua, lua_istable(lua, 2) || lua_isnil(lua, 2), 2, "nil or table");
    lua_pushliteral(lua, "__gc");
    if (lua_istable(lua, 2) && lua_rawget(lua, 2) != LUA_TNIL)
        return luaL_error(lua, "setmetatable: a scenario cannot have finalisers (__gc)");
    if (luaL_getmetafield(lua, 1, "__metatable") != LUA_TNIL)
        return luaL_error(lua, "setmetatable: cannot change a protected metatable");
    lua_settop(lua, 2);
    lua_setmetatable(lua, 1);
    return 1;
}

static void open_libraries(lua_State *lua)
{
    static const luaL_Reg LIBRARIES[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    static const char *const REMOVED[] = {"collectgarbage", "dofile", "load",   "loadfile",
                                          "print",          "warn",   LUA_GNAME};
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++)
        luaL_requiref(lua, LIBRARIES[i].name, LIBRARIES[i].func, true);
    for (size_t i = 0; i < COUNT_OF(REMOVED); i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, REMOVED[i]);
    }
    lua_getglobal(lua, LUA_STRLIBNAME);
    lua_pushnil(lua);
    lua_setfield(lua, -2, "dump");
    lua_register(lua, "setmetatable", set_metatable_without_finaliser);
    lua_settop(lua, 0);
}

void sandbox_init(Sandbox *sandbox, MemoryBudget *budget)
{
    *sandbox = (Sandbox){.budget = budget};
    sandbox->state = memory_require(lua_newstate(allocate, sandbox));
    open_libraries(sandbox->state);
    lua_gc(sandbox->state, LUA_GCGEN, 0, 0); /* most of what a script makes is soon garbage */
}

/* A state that was left by a jump may not bear being closed. It stays until the process ends. */
static void keep(lua_State *state)
{
    static lua_State **kept;
    static size_t count, capacity;
    kept = memory_grow(kept, &capacity, count + 1, sizeof(lua_State *));
    kept[count++] = state;
}

void sandbox_free(Sandbox *sandbox)
{
    if (sandbox->is_stopped)
        keep(sandbox->state);
    else if (sandbox->state)
        lua_close(sandbox->state);
    free_spares(&sandbox->spares);
    if (sandbox->budget)
        sandbox->budget->used_bytes -= sandbox->reserved_bytes;
    *sandbox = (Sandbox){0};
}
