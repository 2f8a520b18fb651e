/*
 * Typed reading of JSON. As with a config, the first fault is kept and reading goes on with zeros
 * after it, so a reader checks `failed` once. Absent keys and nulls are faults only where required.
 */
#pragma once

#include <json-c/json.h>

#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    bool failed;
    Error error;
} JsonFault;

/* A value and where it stands. The document owns the value and its strings. */
typedef struct {
    json_object *value; /* NULL if absent or null */
    JsonFault *fault;
    char path[96];
} JsonNode;

/* Records "'path' problem" unless a fault is known. */
void json_reject(JsonNode node, const char *problem);

JsonNode json_optional(JsonNode object, const char *key);
JsonNode json_required(JsonNode object, const char *key);

/* Of an array; 0 if it is absent, or after a fault. */
size_t json_length(JsonNode array, size_t max_length);
JsonNode json_item(JsonNode array, size_t index);

/* These give 0, NAN, false and NULL for what is absent. No number may be negative. */
uint64_t json_count(JsonNode node);
double json_real(JsonNode node);
bool json_flag(JsonNode node);
const char *json_text(JsonNode node);

/* The one kind of number that may be negative. */
int32_t json_error_code(JsonNode node);

/* Seconds, as nanoseconds. */
int64_t json_duration_ns(JsonNode node);

/* A 64-bit number that is written as a string. */
uint64_t json_wide_number(JsonNode node);

/* The index of a string among `names`. */
size_t json_choice(JsonNode node, const char *const *names, size_t count);
