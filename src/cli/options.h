/* The command line, parsed by the option table. */
#pragma once

#include "cli/option_table.h"
#include "config/assign.h"

typedef struct {
    const char **items;
    size_t count, capacity;
} Words;

typedef struct {
    Command command;
    bool is_called_as_clickhouse; /* the first word was `keeper-bench` */
    /* The last value; NULL if not given, and "true" for a flag without a value. */
    const char *values[OPTION_COUNT];
    Words lists[OPTION_COUNT]; /* all values */
    Words operands;

    /* The lists that need parsing. */
    uint16_t *server_ports;
    Assignment *sets, *sweeps;
    const char *hosts, *against; /* between commas; NULL if not given */
    Arena arena;
} Arguments;

/* `arguments` must start zeroed and be freed in any case. Values point into argv. */
bool options_parse(int argc, char **argv, Arguments *arguments, Error *error);
void options_free(Arguments *arguments);

/* Whether the flags ask for several runs, or for a folder of results. */
bool options_ask_for_series(const Arguments *arguments);
