#include "support/unit.h"

#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

typedef struct Deferred {
    void (*release)(void *);
    void *thing;
    struct Deferred *older;
} Deferred;

static struct CMUnitTest *tests;
static size_t test_count, test_capacity;
static Deferred *deferred;

void *unit_defer(void (*release)(void *), void *thing)
{
    Deferred *entry = memory_zeroed(1, sizeof *entry);
    *entry = (Deferred){release, thing, deferred};
    deferred = entry;
    return thing;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static int enter_folder(void **state)
{
    const char *parent = getenv("TMPDIR");
    *state = formatted("%s/keeper-bench-unit-XXXXXX", parent ? parent : P_tmpdir);
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int clean_up(void **state)
{
    int result =
        chdir("..") || nftw(strrchr(*state, '/') + 1, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    while (deferred) {
        Deferred *entry = deferred;
        deferred = entry->older;
        entry->release(entry->thing);
        free(entry);
    }
    return result;
}

void unit_register(const char *name, CMUnitTestFunction test)
{
    tests = memory_grow(tests, &test_capacity, test_count + 1, sizeof *tests);
    tests[test_count++] = (struct CMUnitTest){name, test, enter_folder, clean_up, NULL};
}

/* An argument selects tests by name, and may hold * and ?. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(program_invocation_short_name, tests, test_count, NULL, NULL) !=
           0;
}

static void release_buffer(void *buffer)
{
    buffer_free(buffer);
    free(buffer);
}

Buffer *new_buffer(void)
{
    return unit_defer(release_buffer, memory_zeroed(1, sizeof(Buffer)));
}

static void release_path_list(void *list)
{
    path_list_free(list);
    free(list);
}

PathList *new_path_list(void)
{
    return unit_defer(release_path_list, memory_zeroed(1, sizeof(PathList)));
}

const char *repeated(const char *text, size_t times)
{
    Buffer *out = new_buffer();
    Bytes unit = bytes_of(text);
    while (times--)
        buffer_append(out, unit);
    return buffer_text(out);
}

Bytes from_hex(const char *digits)
{
    Buffer *out = new_buffer();
    for (; *(digits += strspn(digits, " ")); digits += 2)
        buffer_put_u8(out, (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16));
    return buffer_bytes(out);
}

void write_file(const char *path, const char *content)
{
    if (file_directory_length(path))
        mkdir(formatted("%.*s", file_directory_length(path), path), 0700);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
}

const char *spelt(Bytes bytes)
{
    Buffer *out = new_buffer();
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte >= ' ' && byte <= '~' && byte != '\\')
            buffer_put_u8(out, byte);
        else
            buffer_printf(out, "\\x%02x", byte);
    }
    return buffer_text(out);
}

void assert_frequency(size_t count, size_t trials, double probability)
{
    double expected = (double)trials * probability;
    if (fabs((double)count - expected) > 5 * sqrt(expected * (1 - probability)))
        fail_msg("%zu of %zu, but expected about %.0f", count, trials, expected);
}

void assert_all_different(PathList *paths)
{
    path_list_sort(paths);
    for (size_t i = 1; i < paths->count; i++)
        if (bytes_equal(path_list_get(paths, i - 1), path_list_get(paths, i)))
            fail_msg("%s occurs twice", spelt(path_list_get(paths, i)));
}
