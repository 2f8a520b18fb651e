#include "result/json_read.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

/* Far above any run, and low enough that sums of thousands cannot overflow. */
#define MAX_NUMBER 1e15
#define MAX_SECONDS 4e9

void json_reject(JsonNode node, const char *problem)
{
    if (!node.fault->failed)
        error_set(&node.fault->error, "'%s' %s", node.path, problem);
    node.fault->failed = true;
}

static bool has_type(JsonNode node, json_type type, const char *problem)
{
    if (node.value && !json_object_is_type(node.value, type))
        json_reject(node, problem);
    return node.value && !node.fault->failed;
}

/* A path is only for messages, so a long one may be cut. */
__attribute__((format(printf, 2, 3))) static void extend_path(JsonNode *node, const char *format,
                                                              ...)
{
    size_t length = strlen(node->path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(node->path + length, sizeof node->path - length, format, arguments);
    va_end(arguments);
}

JsonNode json_optional(JsonNode object, const char *key)
{
    JsonNode node = object;
    node.value = has_type(object, json_type_object, "is not an object")
                     ? json_object_object_get(object.value, key)
                     : NULL;
    extend_path(&node, "%s%s", object.path[0] ? "." : "", key);
    return node;
}

JsonNode json_required(JsonNode object, const char *key)
{
    JsonNode node = json_optional(object, key);
    if (!node.value)
        json_reject(node, "is missing");
    return node;
}

size_t json_length(JsonNode array, size_t max_length)
{
    if (!has_type(array, json_type_array, "is not a list"))
        return 0;
    if (json_object_array_length(array.value) <= max_length)
        return json_object_array_length(array.value);
    json_reject(array, "is longer than any run makes it");
    return 0;
}

JsonNode json_item(JsonNode array, size_t index)
{
    JsonNode item = array;
    item.value = has_type(array, json_type_array, "is not a list")
                     ? json_object_array_get_idx(array.value, index)
                     : NULL;
    extend_path(&item, "[%zu]", index);
    if (!item.value)
        json_reject(item, "is missing");
    return item;
}

double json_real(JsonNode node)
{
    if (!json_object_is_type(node.value, json_type_int) &&
        !has_type(node, json_type_double, "is not a number"))
        return NAN;
    double value = json_object_get_double(node.value);
    if (value >= 0 && value <= MAX_NUMBER)
        return value;
    json_reject(node, "is out of range");
    return NAN;
}

uint64_t json_count(JsonNode node)
{
    double value = json_real(node);
    if (isnan(value))
        return 0;
    if (value != floor(value))
        json_reject(node, "is not a whole number");
    return (uint64_t)value;
}

int32_t json_error_code(JsonNode node)
{
    return has_type(node, json_type_int, "is not a whole number") ? json_object_get_int(node.value)
                                                                  : 0;
}

int64_t json_duration_ns(JsonNode node)
{
    double seconds = json_real(node);
    if (seconds > MAX_SECONDS)
        json_reject(node, "is out of range");
    return seconds <= MAX_SECONDS ? llround(seconds * (double)NS_PER_SECOND) : 0;
}

bool json_flag(JsonNode node)
{
    return has_type(node, json_type_boolean, "is not true or false") &&
           json_object_get_boolean(node.value);
}

const char *json_text(JsonNode node)
{
    return has_type(node, json_type_string, "is not a string") ? json_object_get_string(node.value)
                                                               : NULL;
}

uint64_t json_wide_number(JsonNode node)
{
    uint64_t number = 0;
    if (json_text(node) && !text_to_unsigned(json_text(node), &number))
        json_reject(node, "is not a number");
    return number;
}

size_t json_choice(JsonNode node, const char *const *names, size_t count)
{
    const char *text = json_text(node);
    for (size_t i = 0; text && i < count; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    json_reject(node, "has an unknown value");
    return 0;
}
