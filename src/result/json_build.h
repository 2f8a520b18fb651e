/* Building JSON. Nothing here fails, and a parent takes ownership of what is put in it. */
#pragma once

#include <json-c/json.h>

#include "base/bytes.h"

json_object *json_new_object(void);
json_object *json_new_array(void);

/* A string for any bytes: what is not UTF-8 text is spelt as \xNN. */
json_object *json_new_text(Bytes text);

void json_put(json_object *object, const char *key, json_object *value);
void json_put_count(json_object *object, const char *key, uint64_t count);
void json_put_flag(json_object *object, const char *key, bool flag);

/* As a string, because many readers would round a 64-bit number. */
void json_put_wide_number(json_object *object, const char *key, uint64_t number);

/* Each adds an empty one, and returns it to be filled. */
json_object *json_put_object(json_object *object, const char *key);
json_object *json_put_array(json_object *object, const char *key);
json_object *json_append_object(json_object *array);

/* NAN and NULL, for what is unknown, become null. */
void json_put_real(json_object *object, const char *key, double value);
void json_put_text(json_object *object, const char *key, const char *text);
