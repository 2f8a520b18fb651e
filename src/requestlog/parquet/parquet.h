/* Parquet files: their flat columns, read page by page. Nested columns are skipped. */
#pragma once

#include "requestlog/reader.h"

extern const LogFormat PARQUET_FORMAT;
