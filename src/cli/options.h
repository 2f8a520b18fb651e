/* The command line, parsed by the option table. */
#pragma once

#include "cli/option_table.h"
#include "config/tree.h"

typedef struct {
    const char **items;
    size_t count, capacity;
} Words;

typedef struct {
    Command command;
    /* The last value; NULL if not given, and "true" for a flag without a value. */
    const char *values[OPTION_COUNT];
    Words lists[OPTION_COUNT]; /* all values */
    Words operands;
} Arguments;

/* `arguments` must start zeroed and be freed in any case. Values point into argv. */
bool options_parse(int argc, char **argv, Arguments *arguments, Error *error);
void options_free(Arguments *arguments);

/* Puts the flags that have a config key in place of the config's values. */
void options_apply(const Arguments *arguments, Config *config);
