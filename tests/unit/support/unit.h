/* What every unit test uses. Each test runs in an empty temporary folder of its own. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/path_list.h"

/* Defines a test and registers it, so that none can be written and then never run. */
#define TEST(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        unit_register(#name, name);                                                                \
    }                                                                                              \
    static void name(void **state)

void unit_register(const char *name, CMUnitTestFunction test);

/* Calls `release(thing)` when the test ends, newest first. Returns `thing`. */
void *unit_defer(void (*release)(void *), void *thing);

/* An empty buffer or list that lasts until the test ends. */
Buffer *new_buffer(void);
PathList *new_path_list(void);

/* The results of these three also last until the test ends. */
#define formatted(...) ((char *)unit_defer(free, memory_format(__VA_ARGS__)))
const char *repeated(const char *text, size_t times);
Bytes from_hex(const char *digits);

/* Also makes the file's folder, if that is one level down. */
void write_file(const char *path, const char *content);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_ = (text);                                                               \
        if (!strstr(whole_, part))                                                                 \
            fail_msg("'%s' is not in '%s'", part, whole_);                                         \
    } while (0)

#define assert_bytes_equal(actual, expected) assert_string_equal(spelt(actual), spelt(expected))
#define assert_text_equal(actual, text) assert_bytes_equal(actual, bytes_of(text))

/* The bytes as text, with \xNN for all but plain ASCII. No two inputs give the same text. */
const char *spelt(Bytes bytes);

/* Checks how often an event came up, allowing five standard deviations. */
void assert_frequency(size_t count, size_t trials, double probability);

/* Sorts the list and checks that no path is in it twice. */
void assert_all_different(PathList *paths);
