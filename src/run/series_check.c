#include "run/series_check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/quantity.h"
#include "base/text.h"
#include "client/endpoint_policy.h"
#include "config/secret.h"
#include "console/log.h"
#include "result/json_build.h"

static bool is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static bool require_file(const char *path, Error *error)
{
    return !path || !is_stream(path) ||
           error_set(error,
                     "each run of a series reads its input anew, and '%s' can be read only once; "
                     "save it to a file first",
                     path);
}

static bool require_files(const Job *job, Error *error)
{
    const LogSource *logs = &job->flags.replay.source;
    for (size_t i = 0; i < logs->path_count; i++)
        if (!require_file(logs->paths[i], error))
            return false;
    return require_file(job->replay.settings.start_tree, error) &&
           (job->scenario.settings.is_builtin ||
            require_file(job->scenario.settings.file_name, error));
}

/* Of a key directly under `connections`. */
static bool is_overridden_everywhere(const ConfigNode *key)
{
    bool has_any = false;
    CONFIG_EACH_CHILD (section, key->config->root) {
        if (!config_name_is(section, "connections"))
            continue;
        CONFIG_EACH_CHILD (endpoint, section) {
            if (!endpoint->by_prefix)
                continue;
            if (!config_find(endpoint, key->name))
                return false;
            has_any = true;
        }
    }
    return has_any;
}

/* Such keys are accepted so that one config can serve several kinds of load. */
static const char *why_unused(const Job *job, const ConfigNode *key)
{
    bool is_closed_loops = key->depth == 1 && (config_name_is(key, "concurrency") ||
                                               config_name_is(key, "pipeline_depth"));
    if (job_is_replay(job) && (is_closed_loops || config_name_is(key, "sessions")))
        return "a replay has the sessions of its log; sweep copies or speed";
    if (is_closed_loops && engine_is_open_loop(&job->engine) && !job_is_scenario(job))
        return "at a fixed rate there are no workers; sweep rate, sessions or max_in_flight";
    if (key->depth == 1 && config_name_is(key, "queue_depth") && !job_is_replay(job))
        return "it is for a replay; sweep pipeline_depth";
    if (key->depth == 2 && config_name_is(key->parent, "connections") && !key->by_prefix &&
        is_overridden_everywhere(key))
        return "each connection of the config has its own; remove it there";
    if (key->parent->parent && config_name_is(key->parent, "output"))
        return "a series names its own files";
    return NULL;
}

/* In a:2181,b:2181/app the chroot is meant for both, but a sweep parts them at the comma. */
static bool lacks_chroot_of_others(const Job *job, const SeriesPlan *plan, size_t sweep,
                                   const Assignment *swept)
{
    Bytes own = swept->node->text;
    if (job->endpoints.chroot.size || !config_name_starts_with(swept->node, "host") ||
        config_name_is(swept->node->parent, "params") || endpoint_policy_split_chroot(&own).size)
        return false;
    for (size_t i = 0; i < plan->value_counts[sweep]; i++) {
        Bytes host = bytes_of(plan->values[sweep][i]);
        if (endpoint_policy_split_chroot(&host).size > 1)
            return true;
    }
    return false;
}

bool series_check_point(const Job *job, const SeriesPlan *plan, const SeriesPoint *point,
                        Error *error)
{
    for (size_t i = 0; i < plan->flags.sweep_count; i++) {
        const Assignment *swept = &point->items[i];
        if (secret_is_in_value(swept->node))
            return error_set(error,
                             "--sweep %s: its values are secrets, and results would show them",
                             swept->key);
        if (why_unused(job, swept->node))
            return error_set(error, "--sweep %s would change nothing: %s", swept->key,
                             why_unused(job, swept->node));
        if (!point->is_new_side && lacks_chroot_of_others(job, plan, i, swept))
            return error_set(error,
                             "--sweep %s: each value is a run of its own, and %.200s has no "
                             "chroot; end it with one, or with a lone slash for none",
                             swept->key, swept->value);
    }
    if (!job->has_load)
        return error_set(error,
                         "a series needs a load, and --verify alone has none; add --workload");
    if (job_is_endless(job))
        return error_set(error, "each run of a series must end by itself; give --time-limit");
    return require_files(job, error);
}

static void print_side(const char *name, const EndpointList *endpoints)
{
    Buffer hosts = {0};
    endpoints_describe(endpoints, &hosts);
    log_line("%s: %s", name, buffer_text(&hosts));
    buffer_free(&hosts);
}

bool series_check_sides(const Job *base, const Job *changed, const char *hosts, Error *error)
{
    Bytes last_host = bytes_of(strrchr(hosts, ',') ? strrchr(hosts, ',') + 1 : hosts);
    if (base->endpoints.chroot.size && !changed->endpoints.chroot.size &&
        endpoint_policy_split_chroot(&last_host).size == 0)
        return error_set(error,
                         "the first service is used below %.*s; end --against with a chroot too, "
                         "or with a lone slash for none",
                         BYTES_SHOWN(base->endpoints.chroot));
    print_side("Base", &base->endpoints);
    print_side("New side", &changed->endpoints);
    if (!job_is_replay(base) && base->endpoints.total_sessions != changed->endpoints.total_sessions)
        log_line("Warning: the base gets %zu sessions and the new side %zu, so their loads differ; "
                 "name as many hosts on each side, and give --sessions",
                 base->endpoints.total_sessions, changed->endpoints.total_sessions);
    return true;
}

/* A reader has made a number with a unit bare, unless other keys only refer to it. */
static json_object *value_of(const ConfigNode *node)
{
    const char *text = (const char *)node->text.data;
    char *end;
    double number = strtod(text, &end);
    bool is_plain = text_consists_of(node->text, "0123456789.") && !*end &&
                    (text[0] != '0' || text[1] == '\0' || text[1] == '.');
    bool is_number =
        is_plain || (node->referenced && quantity_parse(text, QUANTITY_BYTES, &number));
    if (!is_number || number >= 1e15)
        return json_new_text(node->text);
    char bare[32];
    snprintf(bare, sizeof bare, "%.15g", number);
    return number == floor(number) ? json_object_new_int64((int64_t)number)
                                   : json_object_new_double_s(number, bare);
}

json_object *series_point_values(const SeriesPlan *plan, const SeriesPoint *point)
{
    json_object *values = json_new_object();
    for (size_t i = 0; i < plan->flags.sweep_count; i++)
        json_put(values, point->items[i].key, value_of(point->items[i].node));
    if (plan->flags.against)
        json_put_text(values, SIDE_KEY, point->is_new_side ? NEW_SIDE : BASE_SIDE);
    return values;
}
