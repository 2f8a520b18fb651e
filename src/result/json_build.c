#include "result/json_build.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

json_object *json_new_object(void)
{
    return memory_require(json_object_new_object());
}

json_object *json_new_array(void)
{
    return memory_require(json_object_new_array());
}

json_object *json_new_text(Bytes text)
{
    Buffer valid = {0};
    text_append_valid(&valid, text);
    json_object *string = json_object_new_string_len(buffer_text(&valid), (int)valid.size);
    buffer_free(&valid);
    return memory_require(string);
}

void json_put(json_object *object, const char *key, json_object *value)
{
    if (json_object_object_add(object, key, memory_require(value)))
        memory_require(NULL);
}

void json_put_count(json_object *object, const char *key, uint64_t count)
{
    json_put(object, key, json_object_new_uint64(count));
}

void json_put_flag(json_object *object, const char *key, bool flag)
{
    json_put(object, key, json_object_new_boolean(flag));
}

void json_put_wide_number(json_object *object, const char *key, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    json_put_text(object, key, text);
}

json_object *json_put_object(json_object *object, const char *key)
{
    json_object *child = json_new_object();
    json_put(object, key, child);
    return child;
}

json_object *json_put_array(json_object *object, const char *key)
{
    json_object *child = json_new_array();
    json_put(object, key, child);
    return child;
}

json_object *json_append_object(json_object *array)
{
    json_object *child = json_new_object();
    if (json_object_array_add(array, child))
        memory_require(NULL);
    return child;
}

/* Twelve digits hide binary noise such as 0.41199999999999998. A whole real keeps its ".0". */
void json_put_real(json_object *object, const char *key, double value)
{
    if (!isfinite(value)) {
        json_object_object_add(object, key, NULL);
        return;
    }
    char text[40];
    int length = snprintf(text, sizeof text - 2, "%.12g", value);
    if (!strpbrk(text, ".e"))
        memcpy(text + length, ".0", 3);
    json_put(object, key, json_object_new_double_s(value, text));
}

void json_put_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, text ? json_new_text(bytes_of(text)) : NULL);
}
