#include "engine/schedule.h"

#include <math.h>
#include <strings.h>

#include "config/lookup.h"

/* About 30 years. It keeps sums of moments inside 64 bits. */
#define MAX_OFFSET_SECONDS 1e9

/* As a factor of a position, it keeps out an arrival that falls right there, despite rounding. */
#define JUST_BEFORE (1 - 1e-14)

/* ---- Reading ---- */

static double read_rate(ConfigNode *node, double fallback)
{
    double rate = config_real(node, QUANTITY_RATE, fallback);
    if (rate == 0 || (rate >= MIN_RATE && rate <= MAX_RATE))
        return rate;
    config_reject(node, "a rate must be 0, or from %g to %.0f requests a second", MIN_RATE,
                  MAX_RATE);
    return fallback;
}

static double end_position(const RateStage *stage)
{
    return stage->start_position + (stage->from_rate + stage->to_rate) / 2 * stage->seconds;
}

/* Without `from` a stage goes on from the one before; without `to` it holds its rate. */
static RateStage read_stage(ConfigNode *node, const RateStage *previous)
{
    config_expect_section(node);
    ConfigNode *from = config_child(node, "from"), *to = config_child(node, "to");
    RateStage stage = {.start_seconds = previous->start_seconds + previous->seconds,
                       .seconds =
                           clock_seconds(config_duration_ns(config_required(node, "seconds"), 0)),
                       .from_rate = read_rate(from, previous->to_rate),
                       .start_position = end_position(previous)};
    stage.to_rate = read_rate(to, stage.from_rate);
    if (stage.seconds == 0)
        config_reject(node, "a stage needs 'seconds' above 0");
    if (stage.start_seconds + stage.seconds > MAX_OFFSET_SECONDS)
        config_reject(node, "the stages pass the limit of %.0f seconds", MAX_OFFSET_SECONDS);
    return stage;
}

static void read_stages(Schedule *schedule, Config *config)
{
    Buffer stages = {0};
    RateStage stage = {0};
    const ConfigNode *last = NULL;
    CONFIG_EACH_PREFIXED (node, config->root, "rate_stage") {
        last = node;
        stage = read_stage(node, &stage);
        buffer_append(&stages, (Bytes){(const uint8_t *)&stage, sizeof stage});
        if (++schedule->stage_count > MAX_RATE_STAGES)
            config_reject(node, "the stages pass the limit of %d", MAX_RATE_STAGES);
        if (schedule->rate == 0)
            schedule->rate = stage.from_rate > 0 ? stage.from_rate : stage.to_rate;
    }
    schedule->stages = (RateStage *)arena_copy(&config->arena, buffer_bytes(&stages));
    buffer_free(&stages);
    if (last && schedule->rate == 0)
        config_reject(last, "no stage has a rate; give 'from' or 'to' in requests a second");
}

static bool is_stage(const ConfigNode *node)
{
    return config_name_starts_with(node, "rate_stage");
}

Schedule schedule_read(Config *config)
{
    Schedule schedule = {0};
    ConfigNode *rate = config_child(config->root, "rate");
    if (rate && rate->line == 0) /* the flag replaces the file's stages too */
        config_remove_children(config->root, is_stage);
    read_stages(&schedule, config);
    if (rate && schedule.stage_count)
        config_reject(rate, "rate and rate_stage exclude each other; keep one");
    schedule.rate = read_rate(rate, schedule.rate);

    ConfigNode *arrival = config_child(config->root, "arrival");
    const char *name = config_string(arrival, DEFAULT_ARRIVAL);
    schedule.is_poisson = strcasecmp(name, "poisson") == 0;
    if (!schedule.is_poisson && strcasecmp(name, "uniform") != 0)
        config_reject(arrival, "expected uniform or poisson, got '%.60s'", name);
    return schedule;
}

void schedule_divide(Schedule *schedule, size_t shard_count)
{
    schedule->rate /= (double)shard_count;
    for (size_t i = 0; i < schedule->stage_count; i++) {
        RateStage *stage = &schedule->stages[i];
        stage->from_rate /= (double)shard_count;
        stage->to_rate /= (double)shard_count;
        stage->start_position = i ? end_position(stage - 1) : 0;
    }
}

/* ---- Positions and moments ---- */

static int64_t to_offset_ns(double seconds)
{
    return seconds > MAX_OFFSET_SECONDS ? NEVER_NS : llrint(seconds * (double)NS_PER_SECOND);
}

int64_t schedule_length_ns(const Schedule *schedule)
{
    if (schedule->stage_count == 0)
        return 0;
    const RateStage *last = &schedule->stages[schedule->stage_count - 1];
    return to_offset_ns(last->start_seconds + last->seconds);
}

/* The last stage that starts no later than both bounds. */
static const RateStage *stage_at(const Schedule *schedule, double seconds, double position)
{
    size_t low = 0;
    for (size_t high = schedule->stage_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        const RateStage *stage = &schedule->stages[middle];
        if (stage->start_seconds <= seconds && stage->start_position <= position)
            low = middle;
        else
            high = middle;
    }
    return &schedule->stages[low];
}

static double slope_of(const RateStage *stage)
{
    return (stage->to_rate - stage->from_rate) / stage->seconds;
}

int64_t schedule_offset_ns(const Schedule *schedule, double position)
{
    if (schedule->stage_count == 0 || position < 0)
        return to_offset_ns(position / schedule->rate);
    const RateStage *stage = stage_at(schedule, INFINITY, position);
    if (position >= end_position(stage))
        return NEVER_NS;
    /* The arrivals so far, over the mean of the first rate and the one reached by then. */
    double arrivals = position - stage->start_position;
    double rate =
        sqrt(fmax(0, stage->from_rate * stage->from_rate + 2 * slope_of(stage) * arrivals));
    return to_offset_ns(stage->start_seconds +
                        (arrivals > 0 ? 2 * arrivals / (stage->from_rate + rate) : 0));
}

double schedule_position(const Schedule *schedule, int64_t offset_ns)
{
    double seconds = clock_seconds(offset_ns);
    if (schedule->stage_count == 0 || offset_ns < 0)
        return schedule->rate * seconds;
    const RateStage *stage = stage_at(schedule, seconds, INFINITY);
    seconds = fmin(seconds - stage->start_seconds, stage->seconds);
    return stage->start_position + (stage->from_rate + slope_of(stage) * seconds / 2) * seconds;
}

int64_t schedule_span_ns(const Schedule *schedule, uint64_t arrivals)
{
    int64_t span_ns = schedule_offset_ns(schedule, (double)arrivals * JUST_BEFORE);
    return schedule->stage_count ? clock_earlier(span_ns, schedule_length_ns(schedule)) : span_ns;
}

/* ---- Streams ---- */

static double poisson_gap(ArrivalStream *stream)
{
    return -stream->stride * log1p(-(double)(random_next(&stream->gaps) >> 11) * 0x1p-53);
}

void arrival_stream_restart(ArrivalStream *stream, const Schedule *schedule, double position)
{
    stream->position = position + (schedule->is_poisson ? poisson_gap(stream) : stream->index);
    if (position < 0 && stream->position >= 0)
        arrival_stream_restart(stream, schedule, 0);
}

void arrival_stream_advance(ArrivalStream *stream, const Schedule *schedule)
{
    bool was_warming_up = stream->position < 0;
    stream->position += schedule->is_poisson ? poisson_gap(stream) : stream->stride;
    if (was_warming_up && stream->position >= 0)
        arrival_stream_restart(stream, schedule, 0);
}

uint64_t arrival_stream_backlog(const ArrivalStream *stream, const Schedule *schedule,
                                int64_t end_ns)
{
    double next = stream->position < 0 ? stream->index : stream->position;
    if (schedule_offset_ns(schedule, next) >= end_ns)
        return 0;
    double span = schedule_position(schedule, end_ns) * JUST_BEFORE - next;
    return span > 0 ? (uint64_t)ceil(span / stream->stride) : 0;
}
