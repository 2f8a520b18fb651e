#include "result/field.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "result/json_latency.h"

/* ---- Members ---- */

__attribute__((unused)) static bool is_integer(FieldType type)
{
    return type == FIELD_INTEGER || type == FIELD_WIDE_NUMBER || type == FIELD_SECONDS ||
           type == FIELD_FLAG || type == FIELD_CHOICE;
}

static uint64_t integer_of(FieldRef ref)
{
    assert(is_integer(ref.field->type));
    if (ref.field->bytes == sizeof(bool))
        return *(bool *)ref.member;
    return ref.field->bytes == sizeof(unsigned) ? *(unsigned *)ref.member : *(uint64_t *)ref.member;
}

static void set_integer(FieldRef ref, uint64_t value)
{
    assert(is_integer(ref.field->type));
    if (ref.field->bytes == sizeof(bool))
        *(bool *)ref.member = value;
    else if (ref.field->bytes == sizeof(unsigned))
        *(unsigned *)ref.member = (unsigned)value;
    else
        *(uint64_t *)ref.member = value;
}

static size_t *array_length(FieldRef ref)
{
    assert(ref.field->type == FIELD_ARRAY);
    return (size_t *)((char *)field_owner(ref) + ref.field->count_offset);
}

static size_t array_capacity(const ResultField *field)
{
    return field->bytes / field->table->struct_bytes;
}

static void *item_at(const ResultField *field, const void *items, size_t index)
{
    return (char *)items + index * field->table->struct_bytes;
}

static bool is_set(FieldRef ref)
{
    switch (ref.field->type) {
    case FIELD_REAL:
        return *(double *)ref.member != 0 && !isnan(*(double *)ref.member);
    case FIELD_TEXT:
        return *(const char **)ref.member != NULL;
    case FIELD_CHARS:
        return *(char *)ref.member != '\0';
    case FIELD_LATENCY:
        return ((Histogram *)ref.member)->total > 0;
    case FIELD_ARRAY:
        return *array_length(ref) > 0;
    default:
        return integer_of(ref) != 0;
    }
}

/* ---- Writing ---- */

static void write_by_type(json_object *object, FieldRef ref)
{
    switch (ref.field->type) {
    case FIELD_INTEGER:
        json_put_count(object, ref.key, integer_of(ref));
        break;
    case FIELD_WIDE_NUMBER:
        json_put_wide_number(object, ref.key, integer_of(ref));
        break;
    case FIELD_SECONDS:
        json_put_real(object, ref.key, clock_seconds(*(int64_t *)ref.member));
        break;
    case FIELD_REAL:
        json_put_real(object, ref.key, *(double *)ref.member);
        break;
    case FIELD_FLAG:
        json_put_flag(object, ref.key, integer_of(ref));
        break;
    case FIELD_CHOICE:
        assert(integer_of(ref) < ref.field->name_count);
        json_put_text(object, ref.key, ref.field->names[integer_of(ref)]);
        break;
    case FIELD_TEXT:
        json_put_text(object, ref.key, *(const char **)ref.member);
        break;
    case FIELD_CHARS:
        json_put_text(object, ref.key, ref.member);
        break;
    case FIELD_LATENCY:
        json_put_latency(json_put_object(object, ref.key), ref.member);
        break;
    case FIELD_OBJECT:
        fields_write(ref.key ? json_put_object(object, ref.key) : object, ref.field->table, ref);
        break;
    case FIELD_ARRAY:
        fields_write_list(object, ref, ref.member, *array_length(ref));
        break;
    case FIELD_CUSTOM:
        assert(!"a custom row has a writer");
    }
}

static bool is_written(FieldRef ref)
{
    const ResultField *field = ref.field;
    return (!field->applies || field->applies(ref)) &&
           (!field->is_written || field->is_written(ref)) &&
           (field->presence != KEY_IF_SET || is_set(ref));
}

void fields_write(json_object *object, const FieldTable *table, FieldRef ref)
{
    for (const ResultField *field = table->rows; field < table->rows + table->row_count; field++) {
        FieldRef row = field_ref_to_row(ref, field);
        if (is_written(row))
            (field->write ? field->write : write_by_type)(object, row);
    }
}

void fields_write_list(json_object *object, FieldRef ref, const void *items, size_t count)
{
    json_object *list = json_put_array(object, ref.key);
    for (size_t i = 0; i < count; i++)
        fields_write(json_append_object(list), ref.field->table,
                     field_ref_to(ref, item_at(ref.field, items, i)));
}

/* ---- Reading ---- */

static void read_by_type(JsonNode node, FieldRef ref)
{
    const ResultField *field = ref.field;
    switch (field->type) {
    case FIELD_INTEGER:
        set_integer(ref, json_count(node));
        break;
    case FIELD_WIDE_NUMBER:
        set_integer(ref, json_wide_number(node));
        break;
    case FIELD_SECONDS:
        *(int64_t *)ref.member = json_duration_ns(node);
        break;
    case FIELD_REAL:
        *(double *)ref.member = json_real(node);
        break;
    case FIELD_FLAG:
        set_integer(ref, json_flag(node));
        break;
    case FIELD_CHOICE:
        set_integer(ref, node.value ? json_choice(node, field->names, field->name_count) : 0);
        break;
    case FIELD_TEXT:
        *(const char **)ref.member = json_text(node);
        break;
    case FIELD_CHARS:
        snprintf(ref.member, field->bytes, "%s", json_text(node) ? json_text(node) : "");
        break;
    case FIELD_LATENCY:
        *(Histogram *)ref.member = json_latency(node);
        break;
    case FIELD_OBJECT:
        fields_read(node, field->table, ref);
        break;
    case FIELD_ARRAY:
        *array_length(ref) = json_length(node, array_capacity(field));
        fields_read_list(node, ref, ref.member, *array_length(ref));
        break;
    case FIELD_CUSTOM: /* without a reader it is derived from other keys */
        break;
    }
}

static void read_row(JsonNode object, FieldRef ref)
{
    const ResultField *field = ref.field;
    if (field->applies && !field->applies(ref))
        return;
    JsonNode node = object;
    if (ref.key)
        node = (field->presence == KEY_REQUIRED ? json_required : json_optional)(object, ref.key);
    (field->read ? field->read : read_by_type)(node, ref);
}

void fields_read(JsonNode object, const FieldTable *table, FieldRef ref)
{
    if (!object.value)
        return;
    const ResultField *end = table->rows + table->row_count;
    for (const ResultField *field = table->rows; field < end; field++)
        if (field->is_read_first)
            read_row(object, field_ref_to_row(ref, field));
    for (const ResultField *field = table->rows; field < end; field++)
        if (!field->is_read_first)
            read_row(object, field_ref_to_row(ref, field));
    if (table->after_reading)
        table->after_reading(object, ref);
}

void fields_read_list(JsonNode list, FieldRef ref, void *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fields_read(json_item(list, i), ref.field->table,
                    field_ref_to(ref, item_at(ref.field, items, i)));
}

/* ---- Merging ---- */

void fields_merge(const FieldTable *table, FieldRef sum, FieldRef part)
{
    for (const ResultField *field = table->rows; field < table->rows + table->row_count; field++)
        if (field->merge)
            field->merge(field_ref_to_row(sum, field), field_ref_to_row(part, field));
}

/* A real that a stored result lacks is NAN, and so is then the sum. */
void merge_sum(FieldRef sum, FieldRef part)
{
    if (sum.field->type == FIELD_LATENCY)
        histogram_add(sum.member, part.member);
    else if (sum.field->type == FIELD_REAL)
        *(double *)sum.member += *(double *)part.member;
    else
        set_integer(sum, integer_of(sum) + integer_of(part));
}

void merge_max(FieldRef sum, FieldRef part)
{
    if (sum.field->type == FIELD_REAL)
        *(double *)sum.member = fmax(*(double *)sum.member, *(double *)part.member);
    else if (integer_of(part) > integer_of(sum))
        set_integer(sum, integer_of(part));
}

void merge_all(FieldRef sum, FieldRef part)
{
    set_integer(sum, (sum.is_fresh || integer_of(sum)) && integer_of(part));
}

static void copy_member(FieldRef sum, FieldRef part)
{
    /* A histogram would be freed twice, and a row without a member would copy nothing. */
    assert(sum.field->type != FIELD_LATENCY && sum.field->bytes > 0);
    memcpy(sum.member, part.member, sum.field->bytes);
}

void merge_first(FieldRef sum, FieldRef part)
{
    if (sum.is_fresh)
        copy_member(sum, part);
}

void merge_first_set(FieldRef sum, FieldRef part)
{
    if (!is_set(sum))
        copy_member(sum, part);
}

void merge_last_set(FieldRef sum, FieldRef part)
{
    if (is_set(part))
        copy_member(sum, part);
}

void merge_rows(FieldRef sum, FieldRef part)
{
    fields_merge(sum.field->table, sum, part);
}

void merge_append(FieldRef sum, FieldRef part)
{
    const ResultField *field = sum.field;
    size_t *length = array_length(sum);
    for (size_t i = 0; i < *array_length(part) && *length < array_capacity(field); i++)
        memcpy(item_at(field, sum.member, (*length)++), item_at(field, part.member, i),
               field->table->struct_bytes);
}
