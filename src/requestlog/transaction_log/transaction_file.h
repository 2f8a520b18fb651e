/* One of ZooKeeper's transaction logs as records, each a checked transaction ordered by zxid. */
#pragma once

#include "requestlog/reader.h"

extern const LogFormat TRANSACTION_LOG_FORMAT;

/* Whether a reader's `format` is this one. */
bool transaction_log_is_format(const char *format);
