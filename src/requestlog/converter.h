/*
 * Arrow, ArrowStream, ORC, Avro and JSONColumns, read through a `clickhouse local` child that turns
 * them into Native. If PATH has none, opening fails with the command that converts the file.
 * Closing the reader ends and reaps the child.
 */
#pragma once

#include "requestlog/reader.h"

extern const LogFormat CONVERTED_FORMAT;
