/* The workloads that are part of the program. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    const char *name, *summary;
    const char *text; /* that of its file in examples/ */
    bool is_script;   /* in Lua; otherwise it is a config */
} Builtin;

extern const Builtin BUILTINS[];
extern const size_t BUILTIN_COUNT;

/* NULL, with the nearest name in the error, if there is none. */
const Builtin *builtin_find(const char *name, Error *error);
