/* The defaults of keys, as their owners publish them for `compare`. */
#pragma once

/* A table of these ends with a row that has no key. */
typedef struct {
    const char *key;  /* without the sections above it, unless its default depends on them */
    double number;    /* 0 or 1 for a boolean */
    const char *text; /* if it is no number */
} ConfigDefault;

/* NULL if the key has no default. */
typedef const ConfigDefault *DefaultFinder(const char *key);
