#include "base/quantity.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

typedef struct {
    const char *spellings; /* between blanks; their letter case does not matter */
    double times, over;
} Unit;

static const Unit MULTIPLES[] = {{"k", 1e3, 1}, {"M", 1e6, 1}, {"G", 1e9, 1}, {0}};
static const Unit RATES[] = {
    {"/s", 1, 1}, {"k k/s", 1e3, 1}, {"M M/s", 1e6, 1}, {"G G/s", 1e9, 1}, {0}};
static const Unit FACTORS[] = {{"x", 1, 1}, {0}};
static const Unit SIZES[] = {
    {"B byte bytes", 1, 1}, {"k kB", 1e3, 1},      {"M MB", 1e6, 1},      {"G GB", 1e9, 1},
    {"Ki KiB", 0x1p10, 1},  {"Mi MiB", 0x1p20, 1}, {"Gi GiB", 0x1p30, 1}, {0}};
/* The micro sign and the Greek letter look alike. */
static const Unit TIMES[] = {{"us usec µs μs", 1, 1e6},
                             {"ms msec msecs", 1, 1e3},
                             {"s sec secs second seconds", 1, 1},
                             {"m min mins minute minutes", 60, 1},
                             {"h hr hrs hour hours", 3600, 1},
                             {"d day days", 86400, 1},
                             {0}};

static const struct {
    const Unit *units;
    double scale; /* from the units' base to the quantity's own */
    const char *examples;
} QUANTITIES[] = {[QUANTITY_COUNT] = {MULTIPLES, 1, "100, 5k or 1.5M"},
                  [QUANTITY_BYTES] = {SIZES, 1, "100, 5k or 4KiB"},
                  [QUANTITY_RATE] = {RATES, 1, "0.5, 2000 or 5k"},
                  [QUANTITY_FACTOR] = {FACTORS, 1, "2 or 0.5"},
                  [QUANTITY_SECONDS] = {TIMES, 1, "90, 500ms, 90s, 10m or 2h"},
                  [QUANTITY_MILLISECONDS] = {TIMES, 1e3, "500, 500ms or 30s"},
                  [QUANTITY_MIB] = {SIZES, 0x1p-20, "512, 512MiB or 2GiB"}};

static const Unit *find_unit(const Unit *units, Bytes typed)
{
    /* Minutes, thousandths or millions? */
    if (units != TIMES &&
        (bytes_equal(typed, bytes_of("m")) || bytes_start_with(typed, bytes_of("m/"))))
        return NULL;
    for (const Unit *unit = units; unit->spellings; unit++) {
        for (Bytes rest = bytes_of(unit->spellings); rest.size;) {
            Bytes spelling = text_split(&rest, ' ');
            if (spelling.size == typed.size &&
                strncasecmp((const char *)spelling.data, (const char *)typed.data, typed.size) == 0)
                return unit;
        }
    }
    return NULL;
}

/* Takes one number with its unit from the start of the text. */
static const Unit *take_term(const char **text, const Unit *units, double *number)
{
    char *end;
    *number = strtod(*text, &end);
    if (end == *text || end != *text + strspn(*text, "0123456789.e"))
        return NULL;
    const char *name = end + strspn(end, " ");
    size_t length = strcspn(name, "0123456789. ");
    *text = name + length + strspn(name + length, " ");
    return find_unit(units, (Bytes){(const uint8_t *)name, length});
}

bool quantity_parse(const char *text, Quantity quantity, double *value)
{
    const Unit *units = QUANTITIES[quantity].units, *previous = NULL;
    double sum = 0, number;
    do {
        const Unit *unit = take_term(&text, units, &number);
        if (!unit || (previous && (units != TIMES || unit >= previous)))
            return false;
        sum += number * unit->times / unit->over;
        previous = unit;
    } while (*text);
    /* Without the last digits, 1.1k would be 1100.0000000000002. */
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.15g", sum * QUANTITIES[quantity].scale);
    *value = strtod(rounded, NULL);
    return isfinite(*value);
}

const char *quantity_examples(Quantity quantity)
{
    return QUANTITIES[quantity].examples;
}
