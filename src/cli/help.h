/* The option table as text for people. */
#pragma once

#include <stdio.h>

void help_print(FILE *out);
