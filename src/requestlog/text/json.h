/* JSONEachRow, JSONCompactEachRow with or without names and types, JSON and JSONCompact. */
#pragma once

#include "requestlog/reader.h"

/* Where rows are objects, `columns` has the keys of all rows in the file's head. */
extern const LogFormat JSON_FORMAT;
