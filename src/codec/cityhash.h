/* CityHash128 as of version 1.0.2, which ClickHouse froze. Later versions give other values. */
#pragma once

#include "base/bytes.h"

typedef struct {
    uint64_t low, high;
} Hash128;

Hash128 cityhash128(Bytes message);
