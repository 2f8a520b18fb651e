/* The option table as text for people. */
#pragma once

#include <stdio.h>

#include "cli/option_table.h"

/* That of the run lists the other commands too. */
void help_print(FILE *out, Command command);
