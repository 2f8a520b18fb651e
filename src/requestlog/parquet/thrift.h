/*
 * Thrift's compact protocol, in which Parquet describes itself. Malformed input, or a value of
 * another type than the one asked for, fails the cursor: one check can follow a whole structure.
 */
#pragma once

#include "base/bytes.h"

enum { THRIFT_MAX_DEPTH = 32 };

typedef enum {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftType;

typedef struct {
    int64_t id;
    ThriftType type;
} ThriftField;

/* Checks that `type` is a structure, and gives the state with which to walk its fields. */
ThriftField thrift_enter(Cursor *cursor, ThriftType type);

/* False at the structure's end. The caller must take or skip each field's value. */
bool thrift_next_field(Cursor *cursor, ThriftField *field);

int64_t thrift_integer(Cursor *cursor, ThriftType type);

/* An integer that must not be negative. */
uint64_t thrift_size(Cursor *cursor, ThriftType type);

/* Borrowed from the cursor's bytes. */
Bytes thrift_binary(Cursor *cursor, ThriftType type);

/* The number of items, which is at most the number of bytes left. The items follow. */
size_t thrift_list(Cursor *cursor, ThriftType type, ThriftType *item_type);

void thrift_skip(Cursor *cursor, ThriftType type);
