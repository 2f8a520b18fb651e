#include "report/workload_diff.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/findings.h"
#include "report/json_build.h"
#include "report/units.h"

enum { MAX_NAMED_DIFFERENCES = 10 };

/* These do not shape the load, or are taken from what the run did. */
static const char *const IGNORED_KEYS[] = {
    "name",    "generator.seed", "output",         "report_delay",   "delay",
    "openssl", "threads",        "enable_tracing", "server_metrics", "shard_timeout"};

/* Their values are not numbers, even where they look like ones. */
static const char *const TEXT_KEYS[] = {"data", "name", "tag", "tagged"};

/* A default that is spelt out is no difference. */
static const char *const DEFAULTS[][2] = {{"concurrency", "1"},
                                          {"pipeline_depth", "1"},
                                          {"queue_depth", "1"},
                                          {"iterations", "0"},
                                          {"timelimit", "0"},
                                          {"warmup_seconds", "0"},
                                          {"continue_on_error", "0"},
                                          {"rate", "0"},
                                          {"arrival", "uniform"},
                                          {"max_in_flight", "1024"},
                                          {"find_max_rate", "0"},
                                          {"speed", "0"},
                                          {"prefix", "/"},
                                          {"use_remove_recursive", "1"},
                                          {"weight", "1"},
                                          {"name_length", "5"},
                                          {"ephemeral", "0"},
                                          {"sequential", "0"},
                                          {"zipf", "0"},
                                          {"connection_timeout_ms", "1000"},
                                          {"operation_timeout_ms", "10000"},
                                          {"session_timeout_ms", "30000"}};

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
    bool is_search; /* then the thresholds decide which step is reported */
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

/* NULL if the key has none. */
static const char *default_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(DEFAULTS); i++)
        if (strcmp(leaf_of(key), DEFAULTS[i][0]) == 0)
            return DEFAULTS[i][1];
    return NULL;
}

static void put_scalar(json_object *map, const char *key, const char *text)
{
    const char *leaf = leaf_of(key), *usual = default_of(key);
    char *value = plain_spelling(leaf, text);
    if (bytes_start_with(bytes_of(key), bytes_of("connections"))) /* the rest is in `endpoints` */
        key = strstr(leaf, "_timeout_ms") ? leaf : NULL;
    if (key && value[0] && !(usual && strcmp(value, usual) == 0))
        put(map, key, value);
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

static void flatten(const Flattener *flattener, const char *key, json_object *value);

static void flatten_list(const Flattener *flattener, const char *key, json_object *list)
{
    bool is_one_section = strcmp(key, "generator") == 0; /* its parts are read as one */
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        char *item = memory_format("%s[%zu]", key, i + 1);
        flatten(flattener, is_one_section ? key : item, json_object_array_get_idx(list, i));
        free(item);
    }
}

static void flatten_section(const Flattener *flattener, const char *key, json_object *section)
{
    json_object_iter entry;
    json_object_object_foreachC(section, entry)
    {
        char *child = child_key(key, entry.key);
        flatten(flattener, child, entry.val);
        free(child);
    }
}

static void flatten(const Flattener *flattener, const char *key, json_object *value)
{
    if (!value || is_among(key, IGNORED_KEYS, COUNT_OF(IGNORED_KEYS)) ||
        (!flattener->is_search && bytes_start_with(bytes_of(key), bytes_of("threshold"))))
        return;
    if (json_object_is_type(value, json_type_array)) {
        flatten_list(flattener, key, value);
        return;
    }
    if (strstr(key, "requests.sync") && !strchr(strstr(key, ".sync") + 1, '.'))
        put(flattener->map, key, "set"); /* the one request that needs no key below it */
    if (json_object_is_type(value, json_type_object))
        flatten_section(flattener, key, value);
    else
        put_scalar(flattener->map, key, json_object_get_string(value));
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

static json_object *workload_of(const SavedResult *saved)
{
    const Result *result = &saved->result;
    Flattener flattener = {json_new_object(), result->search != NULL};
    flatten(&flattener, "", saved->settings);
    if (result_is_open_loop(result) || result->replay) {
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

static void append_value(Buffer *out, const char *key, const char *value)
{
    enum { SHOWN_BYTES = 40 };
    if (!value)
        value = default_of(key) ? default_of(key) : "not set";
    buffer_printf(out, "%.*s%s", SHOWN_BYTES, value, strlen(value) > SHOWN_BYTES ? "..." : "");
}

/* Returns how many differences there are so far. */
static size_t note_key(Buffer *out, size_t count, const char *key, json_object *const maps[2])
{
    const char *first = json_object_get_string(json_object_object_get(maps[0], key)),
               *second = json_object_get_string(json_object_object_get(maps[1], key));
    if (first && second && strcmp(first, second) == 0)
        return count;
    if (count < MAX_NAMED_DIFFERENCES) {
        buffer_printf(out, "%s%.200s (", count ? ", " : "", key);
        append_value(out, key, first);
        buffer_printf(out, " and ");
        append_value(out, key, second);
        buffer_put_u8(out, ')');
    }
    return count + 1;
}

void workload_diff(Buffer *out, const SavedResult *first, const SavedResult *second)
{
    json_object *maps[2] = {workload_of(first), workload_of(second)};
    size_t count = 0;
    json_object_iter entry;
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        json_object_object_foreachC(maps[i], entry)
        {
            if (i == 0 || !json_object_object_get(maps[0], entry.key))
                count = note_key(out, count, entry.key, maps);
        }
    if (count > MAX_NAMED_DIFFERENCES)
        buffer_printf(out, " and %zu more", count - MAX_NAMED_DIFFERENCES);
    json_object_put(maps[0]);
    json_object_put(maps[1]);
}
