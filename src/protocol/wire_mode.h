/* Keeper's extensions to the packet format, which a handshake agrees on. All off is ZooKeeper's. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool compression, xid64, tracing;
} WireMode;
