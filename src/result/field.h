/*
 * Field tables. A row ties a JSON key to a struct member, and drives its writing, reading and
 * merging. Keys are written in the order of the rows. The tables are in fields/. A row reads:
 *
 *     {"repairs", AS_COUNT(ReplayResult, repairs), KEY_OPTIONAL, merge_sum}
 */
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "result/json_build.h"
#include "result/json_read.h"
#include "result/result.h"

typedef struct ResultField ResultField;

/* One member of one result. */
typedef struct {
    const ResultField *field;
    const char *key;      /* the field's */
    void *member;         /* the whole struct, for a row without a member; a writer only reads it */
    const Result *result; /* while it is read, only the earlier rows are set */
    Arena *arena;         /* while it is read: memory that lasts as long as the result */
    bool is_fresh;        /* of a sum: nothing has been merged into its struct yet */
} FieldRef;

/* Adds `ref.key` to the object, or leaves it out. */
typedef void FieldWriter(json_object *object, FieldRef ref);

/* Also called for an absent key. Faults go to the node. Strings stay the document's. */
typedef void FieldReader(JsonNode node, FieldRef ref);

typedef void FieldMerger(FieldRef sum, FieldRef part);
typedef bool FieldCondition(FieldRef ref);

typedef struct {
    const ResultField *rows;
    size_t row_count;
    size_t struct_bytes;
    FieldReader *after_reading; /* for what concerns several rows; may be NULL */
} FieldTable;

#define FIELD_TABLE(Struct, table_rows)                                                            \
    .rows = table_rows, .row_count = COUNT_OF(table_rows), .struct_bytes = sizeof(Struct)

typedef enum {
    FIELD_CUSTOM, /* only the row's own functions know it */
    FIELD_INTEGER,
    FIELD_WIDE_NUMBER,
    FIELD_SECONDS,
    FIELD_REAL,
    FIELD_FLAG,
    FIELD_CHOICE,
    FIELD_TEXT,
    FIELD_CHARS,
    FIELD_LATENCY,
    FIELD_OBJECT,
    FIELD_ARRAY
} FieldType;

/* An absent key reads as zero, NAN or NULL. A new key is never required: stored results lack it. */
typedef enum {
    KEY_OPTIONAL, /* always written */
    KEY_IF_SET,   /* optional, and left out while it is zero, NAN, NULL or empty */
    KEY_REQUIRED
} KeyPresence;

struct ResultField {
    const char *key; /* NULL if the row has several keys, directly in the enclosing object */

    /* Set by the AS_ macros. */
    FieldType type;
    const FieldTable *table;  /* of the object or objects that the row holds */
    const char *const *names; /* of a choice */
    size_t name_count;
    size_t count_offset; /* of an array's length */
    size_t bytes, offset;

    KeyPresence presence;
    FieldMerger *merge; /* NULL: a merged result does not take it from the shards */

    /* The rest is for the few rows that need it. */
    FieldWriter *write; /* these two replace what the type would do */
    FieldReader *read;
    FieldCondition *applies;    /* unless it holds, the row is neither written nor read */
    FieldCondition *is_written; /* unless it holds, the row is not written */
    bool is_read_first;         /* rows above it need it to be read */
};

/* ---- A row's type and member. A member of another C type does not compile. ---- */

#define MEMBER_OF(Struct, name) (((Struct *)0)->name)
#define AT_MEMBER(Struct, name)                                                                    \
    .bytes = sizeof(__typeof__(MEMBER_OF(Struct, name))), .offset = offsetof(Struct, name)
#define AS_TYPE(field_type, CType, Struct, name)                                                   \
    .type = _Generic(MEMBER_OF(Struct, name), CType : field_type), AT_MEMBER(Struct, name)

#define AS_COUNT(Struct, name) AS_TYPE(FIELD_INTEGER, uint64_t, Struct, name)
#define AS_INT64(Struct, name) AS_TYPE(FIELD_INTEGER, int64_t, Struct, name) /* never negative */
#define AS_WIDE_NUMBER(Struct, name) AS_TYPE(FIELD_WIDE_NUMBER, uint64_t, Struct, name)
#define AS_SECONDS(Struct, name_ns) AS_TYPE(FIELD_SECONDS, int64_t, Struct, name_ns)
#define AS_REAL(Struct, name) AS_TYPE(FIELD_REAL, double, Struct, name)
#define AS_FLAG(Struct, name) AS_TYPE(FIELD_FLAG, bool, Struct, name)
#define AS_TEXT(Struct, name) AS_TYPE(FIELD_TEXT, const char *, Struct, name)
#define AS_CHARS(Struct, array) AS_TYPE(FIELD_CHARS, char *, Struct, array)
#define AS_LATENCY(Struct, name) AS_TYPE(FIELD_LATENCY, Histogram, Struct, name)

/* An enum or a bool, written as one of the names. */
#define AS_CHOICE(Struct, name, choices)                                                           \
    .type = FIELD_CHOICE, .names = choices, .name_count = COUNT_OF(choices), AT_MEMBER(Struct, name)

/* An object: of a member's rows, or of more rows of the same struct. */
#define AS_OBJECT(Struct, name, rows) .type = FIELD_OBJECT, .table = &rows, AT_MEMBER(Struct, name)
#define AS_GROUP(rows) .type = FIELD_OBJECT, .table = &rows, .offset = 0

/* A list of objects, from an array in the struct and a size_t that holds its length. */
#define AS_ARRAY(Struct, array, length, rows)                                                      \
    .type = FIELD_ARRAY, .table = &rows, .count_offset = offsetof(Struct, length),                 \
    AT_MEMBER(Struct, array)

/* With functions of its own: for a member, for the whole struct, and for a key that is not read. */
#define AS_CUSTOM(Struct, name, writer, reader)                                                    \
    .write = writer, .read = reader, AT_MEMBER(Struct, name)
#define AS_CUSTOM_PART(writer, reader) .write = writer, .read = reader, .offset = 0
#define AS_DERIVED(writer) .write = writer, .offset = 0

/* ---- How the shards' values combine ---- */

FieldMerger merge_sum;       /* of numbers and latencies */
FieldMerger merge_max;       /* of numbers and choices; a flag is set if any shard's is */
FieldMerger merge_all;       /* a flag is set if every shard's is */
FieldMerger merge_first;     /* shard 0's */
FieldMerger merge_first_set; /* that of the first shard that has one */
FieldMerger merge_last_set;
FieldMerger merge_rows;   /* of an object: each row by its own rule */
FieldMerger merge_append; /* of an array, until it is full */

/* ---- Whole tables. `ref.member` is the struct that the table describes. ---- */

void fields_write(json_object *object, const FieldTable *table, FieldRef ref);

/* An absent object leaves the struct as it is. */
void fields_read(JsonNode object, const FieldTable *table, FieldRef ref);

void fields_merge(const FieldTable *table, FieldRef sum, FieldRef part);

/* For a row that holds a list: `count` structs of the row's table, from `items` on. */
void fields_write_list(json_object *object, FieldRef ref, const void *items, size_t count);
void fields_read_list(JsonNode list, FieldRef ref, void *items, size_t count);

static inline FieldRef field_ref_to_result(const Result *result)
{
    return (FieldRef){.member = (void *)result, .result = result};
}

/* Another struct of the same result. */
static inline FieldRef field_ref_to(FieldRef ref, const void *other)
{
    ref.member = (void *)other;
    return ref;
}

/* The member of a row, in the struct that `ref` points to. */
static inline FieldRef field_ref_to_row(FieldRef ref, const ResultField *field)
{
    ref.field = field;
    ref.key = field->key;
    ref.member = (char *)ref.member + field->offset;
    return ref;
}

/* The struct that holds the member. */
static inline void *field_owner(FieldRef ref)
{
    return (char *)ref.member - ref.field->offset;
}
