/* Names that are short enough for a legend, and still tell their bearers apart. */
#pragma once

#include <stddef.h>

/* It has room for any host name. It is not yet safe to print. */
typedef struct {
    char text[300];
} Label;

/*
 * Sets a label for each name. Long names lose only what all of them have in common at their start
 * and at their end. Labels that would still be the same are numbered.
 */
void html_set_labels(Label *labels, const char *const *names, size_t count);
