#include "result/saved_result.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "result/fields/tables.h"
#include "result/json_report.h"

/* `settings` nests up to twice as deep as a config may. */
enum { MAX_JSON_DEPTH = 600 };

static void read_document(SavedResult *saved, JsonNode document)
{
    Result *result = &saved->result;
    tally_init(&result->tally, 1);
    fields_read(document, &DOCUMENT_FIELDS,
                (FieldRef){.member = result, .result = result, .arena = &saved->arena});
    saved->replay = (ReplayResult *)result->replay;
    JsonNode settings = json_required(document, "settings");
    if (!json_object_is_type(saved->settings = settings.value, json_type_object))
        json_reject(settings, "is not an object");
    if (saved->replay && isnan(saved->replay->speed)) /* then only the settings tell, as text */
        saved->replay->speed = json_object_get_double(
            json_object_object_get(json_object_object_get(saved->settings, "replay"), "speed"));
}

static size_t line_number(Bytes text, const uint8_t *at)
{
    size_t line = 1;
    for (const uint8_t *byte = text.data; byte < at; byte++)
        line += *byte == '\n';
    return line;
}

/* From the first line that starts with a brace, so that a run's whole captured output will do. */
static Bytes find_document(Bytes text)
{
    if (bytes_start_with(text, bytes_of("\xEF\xBB\xBF")))
        text = bytes_after(text, 3);
    for (Bytes rest = text; rest.size; text = rest)
        if (bytes_start_with(text_trim(text_split(&rest, '\n')), bytes_of("{")))
            return text;
    return text;
}

bool saved_result_may_be_in(Bytes text)
{
    return find_document(text).size > 0;
}

static bool parse_json(SavedResult *saved, Bytes text, Error *error)
{
    Bytes start = find_document(text);
    if (start.size == 0 && memchr(text.data, 0, text.size))
        return error_set(error, "it is compressed, or in UTF-16; save it as plain UTF-8");
    if (start.size == 0)
        return error_set(error, "it holds no result; write one with --output");
    json_tokener *tokener = memory_require(json_tokener_new_ex(MAX_JSON_DEPTH));
    saved->document = json_tokener_parse_ex(tokener, (const char *)start.data, (int)start.size);
    enum json_tokener_error code = json_tokener_get_error(tokener);
    Bytes rest = bytes_after(start, json_tokener_get_parse_end(tokener));
    json_tokener_free(tokener);
    if (!saved->document)
        return error_set(error, "the result is damaged at line %zu, byte %zu of the file: %s",
                         line_number(text, rest.data), (size_t)(rest.data - text.data),
                         code == json_tokener_continue ? "it is cut off"
                                                       : json_tokener_error_desc(code));
    return find_document(rest).size == 0 ||
           error_set(error, "a second result follows the first; keep each in a file of its own");
}

bool saved_result_parse(SavedResult *saved, Bytes text, Error *error)
{
    *saved = (SavedResult){0};
    if (!parse_json(saved, text, error))
        return false;
    JsonFault fault = {0};
    JsonNode document = {.value = saved->document, .fault = &fault};
    JsonNode version = json_optional(document, "format_version");
    saved->is_upstream = !version.value && !json_optional(document, "status").value;
    if (saved->is_upstream)
        return json_optional(document, "timestamp").value ||
               error_set(error, "it is JSON, but no result of keeper-bench");
    if (json_count(version) > RESULT_FORMAT_VERSION)
        return error_set(error,
                         "it has format_version %" PRIu64 ", and this keeper-bench reads up to %d; "
                         "open it with a newer one",
                         json_count(version), RESULT_FORMAT_VERSION);
    if (json_count(json_required(document, "format_version")) == 0)
        json_reject(version, "is out of range");
    read_document(saved, document);
    return !fault.failed || error_set(error, "the result is damaged: %s", fault.error.text);
}

bool saved_result_load(SavedResult *saved, const char *path, Error *error)
{
    *saved = (SavedResult){0};
    Buffer text = {0};
    bool ok =
        file_read(strcmp(path, "-") ? path : "/dev/stdin", MAX_RESULT_BYTES, &text, error) &&
        (saved_result_parse(saved, buffer_bytes(&text), error) || error_prefix(error, "%s", path));
    saved->path = path;
    buffer_free(&text);
    return ok;
}

void saved_result_free(SavedResult *saved)
{
    result_free(&saved->result);
    replay_result_destroy(saved->replay);
    arena_free(&saved->arena);
    json_object_put(saved->document);
}

bool saved_results_load(SavedResults *all, const char *const *paths, size_t count, Error *error)
{
    *all = (SavedResults){.items = memory_zeroed(count, sizeof(SavedResult))};
    for (; all->count < count; all->count++) {
        if (!saved_result_load(&all->items[all->count], paths[all->count], error)) {
            saved_result_free(&all->items[all->count]);
            return false;
        }
    }
    return true;
}

void saved_results_free(SavedResults *all)
{
    for (size_t i = 0; i < all->count; i++)
        saved_result_free(&all->items[i]);
    free(all->items);
}

bool saved_result_require_ours(const SavedResult *saved, Error *error)
{
    return !saved->is_upstream ||
           error_set(
               error,
               "%s: it is from ClickHouse's tool, and has no histograms; only 'compare' takes it",
               saved->path);
}

bool saved_results_require_ours(const SavedResults *all, Error *error)
{
    for (size_t i = 0; i < all->count; i++)
        if (!saved_result_require_ours(&all->items[i], error))
            return false;
    return true;
}
