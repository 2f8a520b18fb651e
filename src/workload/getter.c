#include "workload/getter.h"

#include "config/lookup.h"

IntegerGetter integer_getter_read(ConfigNode *node, uint32_t fallback, uint32_t min, uint32_t max)
{
    if (!node || !node->first_child) {
        uint32_t value = (uint32_t)config_whole(node, QUANTITY_BYTES, fallback, min, max);
        return (IntegerGetter){value, value};
    }
    IntegerGetter getter;
    getter.min =
        (uint32_t)config_whole(config_required(node, "min_value"), QUANTITY_BYTES, min, min, max);
    getter.max =
        (uint32_t)config_whole(config_required(node, "max_value"), QUANTITY_BYTES, max, min, max);
    if (getter.min > getter.max) {
        config_reject(node, "Range is invalid for key '%s': min_value %u is above max_value %u",
                      node->name, getter.min, getter.max);
        getter.max = getter.min;
    }
    return getter;
}

StringGetter string_getter_read(ConfigNode *node, uint32_t min_random_length, uint32_t max_length)
{
    if (node && node->first_child) {
        ConfigNode *random_string = config_required(node, "random_string");
        ConfigNode *size = config_required(random_string, "size");
        return (StringGetter){
            .length = integer_getter_read(size, min_random_length, min_random_length, max_length)};
    }
    Bytes text = config_bytes(node);
    if (text.size > max_length)
        config_reject(node, "the text is longer than the limit of %u bytes", max_length);
    return (StringGetter){text.data, {(uint32_t)text.size, (uint32_t)text.size}};
}

void integer_getter_describe(IntegerGetter getter, Buffer *out)
{
    buffer_printf(out, "%u", getter.min);
    if (getter.max != getter.min)
        buffer_printf(out, " to %u", getter.max);
}

void string_getter_describe(const StringGetter *getter, Buffer *out)
{
    integer_getter_describe(getter->length, out);
    buffer_printf(out, getter->constant ? " bytes" : " random bytes");
}
