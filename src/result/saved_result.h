/* A result read back from its JSON. Every version 1 document must stay readable. */
#pragma once

#include <json-c/json.h>

#include "base/arena.h"
#include "result/result.h"

enum { MAX_RESULT_BYTES = 256 << 20 };

/* It owns all that `result` points to. No string in it is safe to print as it is. */
typedef struct {
    const char *path; /* borrowed; NULL if it came from no file */
    json_object *document;
    json_object *settings; /* part of the document */
    Result result;
    ReplayResult *replay;
    Arena arena;
    bool is_upstream; /* from ClickHouse's tool: there is only `document` */
} SavedResult;

/* Whether some line starts as a document does. */
bool saved_result_may_be_in(Bytes text);

/* Free `saved` in any case. */
bool saved_result_parse(SavedResult *saved, Bytes text, Error *error);
void saved_result_free(SavedResult *saved);

/* "-" is standard input. Errors name the file. Free `saved` in any case. */
bool saved_result_load(SavedResult *saved, const char *path, Error *error);

/* Fails if it is from ClickHouse's tool. */
bool saved_result_require_ours(const SavedResult *saved, Error *error);

typedef struct {
    SavedResult *items;
    size_t count;
} SavedResults;

/* The same for several at once, each of which may take megabytes. Free `all` in any case. */
bool saved_results_load(SavedResults *all, const char *const *paths, size_t count, Error *error);
void saved_results_free(SavedResults *all);
bool saved_results_require_ours(const SavedResults *all, Error *error);
