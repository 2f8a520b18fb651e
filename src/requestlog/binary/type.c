#include "requestlog/binary/type.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"

typedef enum {
    ARGUMENTS_IGNORED,
    ARGUMENTS_WIDTH,
    ARGUMENTS_DIGITS,
    ARGUMENTS_PRECISION,
    ARGUMENTS_MEMBERS,
    ARGUMENTS_TYPE,
    ARGUMENTS_ELEMENTS,
    ARGUMENTS_FUNCTION_AND_TYPE,
    UNREADABLE,
} Arguments;

typedef struct {
    const char *name;
    TypeKind kind;
    size_t width_bytes;
    Arguments arguments;
} Family;

#define PLAIN(name, kind, width_bytes)                                                             \
    {                                                                                              \
        name, kind, width_bytes, ARGUMENTS_IGNORED                                                 \
    }
#define INTEGERS(bits)                                                                             \
    PLAIN("Int" #bits, TYPE_SIGNED, (bits) / 8), PLAIN("UInt" #bits, TYPE_UNSIGNED, (bits) / 8)

static const Family FAMILIES[] = {
    PLAIN("String", TYPE_STRING, 0),
    INTEGERS(8),
    INTEGERS(16),
    INTEGERS(32),
    INTEGERS(64),
    INTEGERS(128),
    INTEGERS(256),
    PLAIN("Bool", TYPE_UNSIGNED, 1),
    PLAIN("Float32", TYPE_FLOAT, 4),
    PLAIN("Float64", TYPE_FLOAT, 8),
    PLAIN("Nothing", TYPE_NOTHING, 1),
    PLAIN("DateTime", TYPE_TIME, 4),
    {"DateTime64", TYPE_TIME, 8, ARGUMENTS_DIGITS},
    {"FixedString", TYPE_FIXED_STRING, 0, ARGUMENTS_WIDTH},
    {"Enum8", TYPE_ENUM, 1, ARGUMENTS_MEMBERS},
    {"Enum16", TYPE_ENUM, 2, ARGUMENTS_MEMBERS},
    {"Nullable", TYPE_NULLABLE, 0, ARGUMENTS_TYPE},
    {"LowCardinality", TYPE_LOW_CARDINALITY, 0, ARGUMENTS_TYPE},
    {"Array", TYPE_ARRAY, 0, ARGUMENTS_TYPE},
    {"Tuple", TYPE_TUPLE, 0, ARGUMENTS_ELEMENTS},
    {"Map", TYPE_ARRAY, 0, ARGUMENTS_ELEMENTS},
    {"Nested", TYPE_ARRAY, 0, ARGUMENTS_ELEMENTS},
    {"SimpleAggregateFunction", TYPE_OPAQUE, 0, ARGUMENTS_FUNCTION_AND_TYPE},
    {"Decimal", TYPE_OPAQUE, 0, ARGUMENTS_PRECISION},
    PLAIN("Decimal32", TYPE_OPAQUE, 4),
    PLAIN("Decimal64", TYPE_OPAQUE, 8),
    PLAIN("Decimal128", TYPE_OPAQUE, 16),
    PLAIN("Decimal256", TYPE_OPAQUE, 32),
    PLAIN("BFloat16", TYPE_OPAQUE, 2),
    PLAIN("Date", TYPE_OPAQUE, 2),
    PLAIN("Date32", TYPE_OPAQUE, 4),
    PLAIN("Time", TYPE_OPAQUE, 4),
    PLAIN("Time64", TYPE_OPAQUE, 8),
    PLAIN("UUID", TYPE_OPAQUE, 16),
    PLAIN("IPv4", TYPE_OPAQUE, 4),
    PLAIN("IPv6", TYPE_OPAQUE, 16),
    /* Listed so that a file that starts with one is still recognised. */
    {"AggregateFunction", TYPE_OPAQUE, 0, UNREADABLE},
    {"Dynamic", TYPE_OPAQUE, 0, UNREADABLE},
    {"JSON", TYPE_OPAQUE, 0, UNREADABLE},
    {"Variant", TYPE_OPAQUE, 0, UNREADABLE},
};

/* Finds the family of "Name" or "Name(arguments)". */
static const Family *find_family(Bytes text, Bytes *arguments)
{
    Bytes name = {text.data, 0};
    while (name.size < text.size && isalnum(text.data[name.size]))
        name.size++;
    *arguments = bytes_after(text, name.size);
    if (arguments->size) {
        if (arguments->data[0] != '(' || text.data[text.size - 1] != ')')
            return NULL;
        *arguments = (Bytes){arguments->data + 1, arguments->size - 2};
    }
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        if (bytes_equal(name, bytes_of(FAMILIES[i].name)))
            return &FAMILIES[i];
    return NULL;
}

bool type_is_plausible(Bytes text)
{
    Bytes arguments;
    return find_family(text, &arguments) != NULL;
}

/* As text_split, but blind to separators in quotes or brackets. Both parts are trimmed. */
static Bytes split_outside(Bytes *rest, char separator)
{
    size_t end = 0, depth = 0;
    for (uint8_t quote = 0; end < rest->size; end++) {
        uint8_t byte = rest->data[end];
        if (quote && byte == '\\' && end + 1 < rest->size)
            end++;
        else if (quote)
            quote = byte == quote ? 0 : quote;
        else if (byte == '\'' || byte == '`' || byte == '"')
            quote = byte;
        else if (byte == (uint8_t)separator && depth == 0)
            break;
        else
            depth += (size_t)((byte == '(') - (byte == ')'));
    }
    Bytes first = text_trim((Bytes){rest->data, end});
    *rest = text_trim(bytes_after(*rest, end + (end < rest->size)));
    return first;
}

static bool parse_number(Bytes text, int64_t min, int64_t max, int64_t *value)
{
    bool negative = text.size && text.data[0] == '-';
    *value = 0;
    for (size_t i = negative; i < text.size; i++) {
        if (!isdigit(text.data[i]) || *value > INT32_MAX)
            return false;
        *value = *value * 10 + (text.data[i] - '0');
    }
    *value = negative ? -*value : *value;
    return text.size > negative && *value >= min && *value <= max;
}

bool type_next_member(Bytes *members, Bytes *name, int64_t *value)
{
    Bytes quoted = split_outside(members, '=');
    if (quoted.size < 2 || quoted.data[0] != '\'' || quoted.data[quoted.size - 1] != '\'')
        return false;
    *name = (Bytes){quoted.data + 1, quoted.size - 2};
    return parse_number(split_outside(members, ','), INT16_MIN, INT16_MAX, value);
}

static bool are_members(Bytes members)
{
    Bytes name;
    for (int64_t value; type_next_member(&members, &name, &value);)
        if (members.size == 0)
            return true;
    return false;
}

static bool parse_scalar(Type *type, Arguments form, Bytes arguments)
{
    int64_t number = 0;
    bool ok = true;
    if (form == ARGUMENTS_MEMBERS) {
        type->members = arguments;
        ok = are_members(arguments);
    } else if (form == ARGUMENTS_WIDTH) {
        ok = parse_number(text_trim(arguments), 1, INT32_MAX, &number);
        type->width_bytes = (size_t)number;
    } else if (form == ARGUMENTS_DIGITS) {
        ok = parse_number(split_outside(&arguments, ','), 0, 9, &number);
        type->digits = (unsigned)number;
    } else if (form == ARGUMENTS_PRECISION) {
        ok = parse_number(split_outside(&arguments, ','), 1, 76, &number);
        type->width_bytes = (size_t)4 << ((number > 9) + (number > 18) + (number > 38));
    }
    return ok;
}

static Type *parse(Bytes text, unsigned depth, Arena *arena);

/* Each is "Type" or "name Type". */
static const Type *parse_elements(Bytes elements, unsigned depth, Arena *arena)
{
    const Type *first = NULL, **link = &first;
    while (elements.size) {
        Bytes after_name = split_outside(&elements, ',');
        Bytes first_word = split_outside(&after_name, ' ');
        Type *element = parse(after_name.size ? after_name : first_word, depth, arena);
        if (!element)
            return NULL;
        *link = element;
        link = &element->sibling;
    }
    return first;
}

static const Type *tuple_of(const Type *elements, Arena *arena)
{
    if (!elements)
        return NULL;
    Type *tuple = arena_alloc(arena, sizeof *tuple);
    *tuple = (Type){.kind = TYPE_TUPLE, .inner = elements};
    return tuple;
}

static Type *parse(Bytes text, unsigned depth, Arena *arena)
{
    Bytes arguments;
    const Family *family = find_family(text_trim(text), &arguments);
    if (!family || family->arguments == UNREADABLE || depth > MAX_TYPE_DEPTH)
        return NULL;
    if (family->arguments == ARGUMENTS_FUNCTION_AND_TYPE) {
        split_outside(&arguments, ',');
        return parse(arguments, depth + 1, arena);
    }
    Type *type = arena_alloc(arena, sizeof *type);
    *type = (Type){.kind = family->kind, .width_bytes = family->width_bytes};
    if (family->arguments == ARGUMENTS_TYPE) {
        type->inner = parse(arguments, depth + 1, arena);
    } else if (family->arguments == ARGUMENTS_ELEMENTS) {
        const Type *elements = parse_elements(arguments, depth + 1, arena);
        type->inner = type->kind == TYPE_TUPLE ? elements : tuple_of(elements, arena);
    } else {
        return parse_scalar(type, family->arguments, arguments) ? type : NULL;
    }
    /* A dictionary holds only scalars. */
    if (!type->inner ||
        (type->kind == TYPE_LOW_CARDINALITY && type_unwrap(type->inner, TYPE_NULLABLE)->inner))
        return NULL;
    return type;
}

const Type *type_parse(Bytes text, Arena *arena, Error *error)
{
    const Type *type = parse(text, 1, arena);
    if (!type)
        error_set(error,
                  "cannot read or skip the type %.*s; export the log without this column "
                  "(SELECT * EXCEPT name), or as TSVWithNames",
                  BYTES_SHOWN(text));
    return type;
}
