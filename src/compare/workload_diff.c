#include "compare/workload_diff.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "console/units.h"
#include "report/findings.h"
#include "result/json_build.h"

enum { MAX_NAMED_DIFFERENCES = 10 };

/* These do not shape the load, or are taken from what the run did. */
static const char *const IGNORED_KEYS[] = {
    "name",    "generator.seed", "output",         "report_delay",   "delay",
    "openssl", "threads",        "enable_tracing", "server_metrics", "shard_timeout",
    "verify",  "scenario",       "workload"};

/* Their values are not numbers, even where they look like ones. */
static const char *const TEXT_KEYS[] = {"data", "name", "tag", "tagged"};

static bool is_among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

/* ---- A workload as one map from dotted keys to text ---- */

typedef struct {
    json_object *map;
    DefaultFinder *find_default;
    bool is_search;    /* then the thresholds decide which step is reported */
    double stage_rate; /* where the rate stages so far have ended */
} Flattener;

/* Keys that differ only in case, and several endpoints, may set one key to several values. */
static void put(json_object *map, const char *key, const char *value)
{
    const char *earlier = json_object_get_string(json_object_object_get(map, key));
    if (earlier && strcmp(earlier, value) == 0)
        return;
    char *text = memory_format("%s%s%s", earlier ? earlier : "", earlier ? " + " : "", value);
    json_put(map, key, json_object_new_string(text));
    free(text);
}

static void put_count(json_object *map, const char *key, uint64_t count)
{
    put(map, key, units_count(count).text);
}

/* One spelling for "10", "10.0" and "0xa", and for "true", "yes" and "1". The caller frees it. */
static char *plain_spelling(const char *leaf, const char *text)
{
    static const char *const YES[] = {"true", "yes", "on"}, *const NO[] = {"false", "no", "off"};
    if (is_among(leaf, TEXT_KEYS, COUNT_OF(TEXT_KEYS)))
        return memory_format("%s", text);
    Bytes trimmed = text_trim(bytes_of(text));
    char *word = memory_format("%.*s", (int)trimmed.size, trimmed.data), *end;
    bool is_yes = is_among(word, YES, COUNT_OF(YES));
    double number = strtod(word, &end);
    if ((end == word || *end) && !is_yes && !is_among(word, NO, COUNT_OF(NO)))
        return word;
    free(word);
    return memory_format("%.15g", is_yes ? 1 : number);
}

static const char *leaf_of(const char *key)
{
    return strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
}

/* The part of a key from a sync entry's name on, or NULL. */
static const char *from_sync_entry(const char *key)
{
    return strstr(key, "requests.sync") ? strstr(key, ".sync") + 1 : NULL;
}

typedef struct {
    char text[32];
} DefaultText;

/* In its plain spelling; empty if the key has none. */
static DefaultText default_of(DefaultFinder *find_default, const char *key)
{
    const char *sync = from_sync_entry(key), *below_sync = sync ? strchr(sync, '.') : NULL;
    const ConfigDefault *row =
        find_default(below_sync && strcmp(below_sync, ".path") == 0 ? "sync.path" : leaf_of(key));
    DefaultText usual = {""};
    if (row && row->text)
        snprintf(usual.text, sizeof usual.text, "%s", row->text);
    else if (row)
        snprintf(usual.text, sizeof usual.text, "%.15g", row->number);
    return usual;
}

/* A default that is spelt out is no difference. */
static void put_scalar(const Flattener *flattener, const char *key, const char *text)
{
    const char *leaf = leaf_of(key);
    DefaultText usual = default_of(flattener->find_default, key);
    char *value = plain_spelling(leaf, text);
    if (bytes_start_with(bytes_of(key), bytes_of("connections")) ||
        bytes_start_with(bytes_of(key), bytes_of("zookeeper"))) /* the rest is in `endpoints` */
        key = strstr(leaf, "_timeout_ms") ? leaf : NULL;
    if (key && value[0] && strcasecmp(value, usual.text) != 0)
        put(flattener->map, key, value);
    free(value);
}

/* In lower case, and with the present name for an old one. The caller frees it. */
static char *child_key(const char *parent, const char *name)
{
    if (strcmp(parent, "generator") == 0 && strcasecmp(name, "setup") == 0)
        parent = "";
    if (strcasecmp(name, "continue_on_errors") == 0)
        name = "continue_on_error";
    char *key = memory_format("%s%s%s", parent, parent[0] ? "." : "", name);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return key;
}

static void flatten(Flattener *flattener, const char *key, json_object *value);

static void flatten_list(Flattener *flattener, const char *key, json_object *list)
{
    bool is_one_section = strcmp(key, "generator") == 0; /* its parts are read as one */
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        char *item = memory_format("%s[%zu]", key, i + 1);
        flatten(flattener, is_one_section ? key : item, json_object_array_get_idx(list, i));
        free(item);
    }
}

/* A stage's `from` and `to` each default to the rate before it. */
static void complete_stage(Flattener *flattener, const char *stage)
{
    static const char *const ENDS[] = {"from", "to"};
    for (size_t i = 0; i < COUNT_OF(ENDS); i++) {
        char *key = child_key(stage, ENDS[i]);
        json_object *given = json_object_object_get(flattener->map, key);
        if (given)
            flattener->stage_rate = json_object_get_double(given);
        char *rate = memory_format("%.15g", flattener->stage_rate);
        json_put_text(flattener->map, key, rate);
        free(rate);
        free(key);
    }
}

static void flatten_section(Flattener *flattener, const char *key, json_object *section)
{
    json_object_iter entry;
    json_object_object_foreachC(section, entry)
    {
        char *child = child_key(key, entry.key);
        flatten(flattener, child, entry.val);
        free(child);
    }
    if (bytes_start_with(bytes_of(key), bytes_of("rate_stage")))
        complete_stage(flattener, key);
}

static void flatten(Flattener *flattener, const char *key, json_object *value)
{
    if (!value || is_among(key, IGNORED_KEYS, COUNT_OF(IGNORED_KEYS)) ||
        (!flattener->is_search && bytes_start_with(bytes_of(key), bytes_of("threshold"))))
        return;
    if (json_object_is_type(value, json_type_array)) {
        flatten_list(flattener, key, value);
        return;
    }
    if (from_sync_entry(key) && !strchr(from_sync_entry(key), '.'))
        put(flattener->map, key, "set"); /* the one request that needs no key below it */
    if (json_object_is_type(value, json_type_object))
        flatten_section(flattener, key, value);
    else
        put_scalar(flattener, key, json_object_get_string(value));
}

static void put_connections(json_object *map, const Result *result)
{
    size_t sessions = 0;
    for (size_t i = 0; i < result->endpoint_count; i++) {
        Buffer modes = {0};
        findings_describe_modes(&modes, &result->endpoints[i]);
        if (result->endpoints[i].server_kind) /* else no session was opened */
            put(map, "connection modes", buffer_text(&modes));
        buffer_free(&modes);
        sessions += result->endpoints[i].sessions;
    }
    put_count(map, "sessions", sessions);
    put_count(map, "threads", result->threads);
}

/* The same script is the same load, whatever its file is called. */
static void put_scenario(Flattener *flattener, const ScenarioResult *scenario)
{
    char hash[24];
    snprintf(hash, sizeof hash, "checksum %08x", (unsigned)scenario->script_hash);
    put(flattener->map, "script", hash);
    flatten(flattener, "params", scenario->params);
}

json_object *workload_of(const SavedResult *saved, DefaultFinder *find_default)
{
    const Result *result = &saved->result;
    Flattener flattener = {.map = json_new_object(),
                           .find_default = find_default,
                           .is_search = result->search != NULL};
    flatten(&flattener, "", saved->settings);
    if (result_is_scenario(result))
        put_scenario(&flattener, &result->scenario);
    if (result_offers_requests(result) || result->replay) {
        json_put_text(flattener.map, "concurrency", "unused");
        json_put_text(flattener.map, "pipeline_depth", "unused");
    }
    put_connections(flattener.map, result);
    if (result->merged_shards > 1)
        put_count(flattener.map, "shards", result->merged_shards);
    if (result->replay)
        put_count(flattener.map, "requests in the log", result->replay->log_requests);
    return flattener.map;
}

/* ---- Differences ---- */

static void append_value(Buffer *out, const char *value, const DefaultText *usual)
{
    enum { SHOWN_BYTES = 40 };
    if (!value)
        value = usual->text[0] ? usual->text : "not set";
    buffer_printf(out, "%.*s%s", SHOWN_BYTES, value, strlen(value) > SHOWN_BYTES ? "..." : "");
}

/* Returns how many differences there are so far. */
static size_t note_key(Buffer *out, size_t count, const char *key, json_object *const maps[2],
                       DefaultFinder *find_default)
{
    const char *first = json_object_get_string(json_object_object_get(maps[0], key)),
               *second = json_object_get_string(json_object_object_get(maps[1], key));
    if (first && second && strcmp(first, second) == 0)
        return count;
    if (count < MAX_NAMED_DIFFERENCES) {
        DefaultText usual = default_of(find_default, key);
        buffer_printf(out, "%s%.200s (", count ? ", " : "", key);
        append_value(out, first, &usual);
        buffer_printf(out, " and ");
        append_value(out, second, &usual);
        buffer_put_u8(out, ')');
    }
    return count + 1;
}

void workload_diff(Buffer *out, json_object *first, json_object *second,
                   DefaultFinder *find_default)
{
    json_object *maps[2] = {first, second};
    size_t count = 0;
    json_object_iter entry;
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        json_object_object_foreachC(maps[i], entry)
        {
            if (i == 0 || !json_object_object_get(maps[0], entry.key))
                count = note_key(out, count, entry.key, maps, find_default);
        }
    if (count > MAX_NAMED_DIFFERENCES)
        buffer_printf(out, " and %zu more", count - MAX_NAMED_DIFFERENCES);
}
