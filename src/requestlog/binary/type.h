/* ClickHouse's type names, parsed as far as reading or skipping their values needs. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { MAX_TYPE_DEPTH = 32, MAX_TYPE_BYTES = 64 << 10 };

typedef enum {
    /* Values of `width_bytes` each. */
    TYPE_OPAQUE, /* bytes that are not interpreted */
    TYPE_NOTHING,
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_FLOAT,
    TYPE_ENUM,
    TYPE_TIME,
    TYPE_FIXED_STRING,

    TYPE_STRING,

    /* Made of `inner`. A Map is an Array of Tuples. */
    TYPE_NULLABLE,
    TYPE_LOW_CARDINALITY,
    TYPE_ARRAY,
    TYPE_TUPLE,
} TypeKind;

/* Every value of every type takes at least one byte, which bounds all loops over values. */
typedef struct Type {
    TypeKind kind;
    size_t width_bytes; /* 0 unless the width is fixed */
    unsigned digits;    /* of a time's fraction */
    Bytes members;      /* of an enum, for type_next_member */
    const struct Type *inner;
    const struct Type *sibling; /* the next element of the same Tuple */
} Type;

/* Whether the text has the look of a ClickHouse type, be it one that we cannot read. */
bool type_is_plausible(Bytes text);

/* The result lives in `arena` and borrows from `text`. NULL on failure. */
const Type *type_parse(Bytes text, Arena *arena, Error *error);

/* Takes the first of an enum's members. Its name keeps any escapes. False if none is left. */
bool type_next_member(Bytes *members, Bytes *name, int64_t *value);

/* `inner` if the type is of that kind, else the type itself. */
static inline const Type *type_unwrap(const Type *type, TypeKind kind)
{
    return type->kind == kind ? type->inner : type;
}
