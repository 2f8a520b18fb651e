#include "run/phase_view.h"

#include <math.h>

#include "base/clock.h"
#include "console/log.h"
#include "console/units.h"

static uint64_t nodes_changed(const Pool *pool)
{
    uint64_t count = 0;
    for (size_t i = 0; i < pool->session_count; i++)
        count += pool->sessions[i].nodes_changed;
    return count;
}

static size_t ready_sessions(const Pool *pool)
{
    size_t count = 0;
    for (size_t i = 0; i < pool->session_count; i++)
        count += pool->sessions[i].state == SESSION_READY;
    return count;
}

static void draw(void *context)
{
    PhaseView *view = context;
    if (!progress_is_due(&view->progress))
        return;
    Figure time = units_clock(clock_seconds(clock_now_ns() - view->start_ns));
    uint64_t nodes = nodes_changed(view->pool) - view->nodes_before;
    size_t ready = ready_sessions(view->pool), sessions = view->pool->session_count;
    if (view->node_count)
        progress_draw(view->title, (double)nodes / (double)view->node_count, "%s\t%s of %s nodes",
                      time.text, units_count(nodes).text, units_count(view->node_count).text);
    else if (nodes)
        progress_draw(view->title, NAN, "%s\t%s nodes", time.text, units_count(nodes).text);
    else if (ready < sessions)
        progress_draw(view->title, (double)ready / (double)sessions, "%s\t%s of %s sessions",
                      time.text, units_count(ready).text, units_count(sessions).text);
    else
        progress_draw(view->title, NAN, "%s", time.text);
}

void phase_view_begin(PhaseView *view, Pool *pool, const char *title, uint64_t node_count)
{
    *view = (PhaseView){pool, title, node_count, nodes_changed(pool), clock_now_ns(), {0}};
    pool->loop.on_tick = draw;
    pool->loop.tick_context = view;
}

void phase_view_end(Pool *pool)
{
    pool->loop.on_tick = NULL;
    log_wipe_status();
}
