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
} JsonField;

/* Records "'path' problem" unless a fault is known. */
void json_reject(JsonField field, const char *problem);

JsonField json_optional(JsonField object, const char *key);
JsonField json_required(JsonField object, const char *key);

/* Of an array; 0 if it is absent, or after a fault. */
size_t json_length(JsonField array, size_t max_length);
JsonField json_item(JsonField array, size_t index);

/* These give 0, NAN, false and NULL for what is absent. No number may be negative. */
uint64_t json_count(JsonField field);
double json_real(JsonField field);
bool json_flag(JsonField field);
const char *json_text(JsonField field);

/* Seconds, as nanoseconds. */
int64_t json_duration_ns(JsonField field);

/* The index of a string among `names`. */
size_t json_choice(JsonField field, const char *const *names, size_t count);
