#include "report/json_field.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"

/* Far above any run, and low enough that sums of thousands cannot overflow. */
#define MAX_NUMBER 1e15
#define MAX_SECONDS 4e9

void json_reject(JsonField field, const char *problem)
{
    if (!field.fault->failed)
        error_set(&field.fault->error, "'%s' %s", field.path, problem);
    field.fault->failed = true;
}

static bool has_type(JsonField field, json_type type, const char *problem)
{
    if (field.value && !json_object_is_type(field.value, type))
        json_reject(field, problem);
    return field.value && !field.fault->failed;
}

/* A path is only for messages, so a long one may be cut. */
__attribute__((format(printf, 2, 3))) static void extend_path(JsonField *field, const char *format,
                                                              ...)
{
    size_t length = strlen(field->path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(field->path + length, sizeof field->path - length, format, arguments);
    va_end(arguments);
}

JsonField json_optional(JsonField object, const char *key)
{
    JsonField field = object;
    field.value = has_type(object, json_type_object, "is not an object")
                      ? json_object_object_get(object.value, key)
                      : NULL;
    extend_path(&field, "%s%s", object.path[0] ? "." : "", key);
    return field;
}

JsonField json_required(JsonField object, const char *key)
{
    JsonField field = json_optional(object, key);
    if (!field.value)
        json_reject(field, "is missing");
    return field;
}

size_t json_length(JsonField array, size_t max_length)
{
    if (!has_type(array, json_type_array, "is not a list"))
        return 0;
    if (json_object_array_length(array.value) <= max_length)
        return json_object_array_length(array.value);
    json_reject(array, "is longer than any run makes it");
    return 0;
}

JsonField json_item(JsonField array, size_t index)
{
    JsonField item = array;
    item.value = has_type(array, json_type_array, "is not a list")
                     ? json_object_array_get_idx(array.value, index)
                     : NULL;
    extend_path(&item, "[%zu]", index);
    if (!item.value)
        json_reject(item, "is missing");
    return item;
}

double json_real(JsonField field)
{
    if (!json_object_is_type(field.value, json_type_int) &&
        !has_type(field, json_type_double, "is not a number"))
        return NAN;
    double value = json_object_get_double(field.value);
    if (value >= 0 && value <= MAX_NUMBER)
        return value;
    json_reject(field, "is out of range");
    return NAN;
}

uint64_t json_count(JsonField field)
{
    double value = json_real(field);
    if (isnan(value))
        return 0;
    if (value != floor(value))
        json_reject(field, "is not a whole number");
    return (uint64_t)value;
}

int64_t json_duration_ns(JsonField field)
{
    double seconds = json_real(field);
    if (seconds > MAX_SECONDS)
        json_reject(field, "is out of range");
    return seconds <= MAX_SECONDS ? llround(seconds * (double)NS_PER_SECOND) : 0;
}

bool json_flag(JsonField field)
{
    return has_type(field, json_type_boolean, "is not true or false") &&
           json_object_get_boolean(field.value);
}

const char *json_text(JsonField field)
{
    return has_type(field, json_type_string, "is not a string")
               ? json_object_get_string(field.value)
               : NULL;
}

size_t json_choice(JsonField field, const char *const *names, size_t count)
{
    const char *text = json_text(field);
    for (size_t i = 0; text && i < count; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    json_reject(field, "has an unknown value");
    return 0;
}
