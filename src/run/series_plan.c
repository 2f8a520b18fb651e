#include "run/series_plan.h"

#include <strings.h>

#include "base/text.h"

/* Such as the end of 10,000. */
static bool is_group_of_thousands(const char *value)
{
    return value[0] == '0' && strspn(value, "0123456789") == 3;
}

static bool read_values(SeriesPlan *plan, size_t sweep, Error *error)
{
    const Assignment *given = &plan->flags.sweeps[sweep];
    size_t count = 1;
    for (const char *at = given->value; *at; at++)
        count += *at == ',';
    const char **values = plan->values[sweep] = arena_alloc(&plan->arena, count * sizeof *values);
    plan->value_counts[sweep] = count;
    Bytes rest = bytes_of(given->value);
    for (size_t i = 0; i < count; i++) {
        values[i] = arena_copy(&plan->arena, text_trim(text_split(&rest, ',')));
        if (values[i][0] == '\0')
            return error_set(error, "--sweep %s: a value is empty; write them as in %s=1,2,4",
                             given->key, given->key);
        if (i && is_group_of_thousands(values[i]) && values[i - 1][0] != '0' &&
            text_consists_of(bytes_of(values[i - 1]), "0123456789"))
            return error_set(error,
                             "--sweep %s: a comma parts two values, so write %.20s,%.20s without "
                             "it, or with a unit as in 10k",
                             given->key, values[i - 1], values[i]);
    }
    for (size_t earlier = 0; earlier < sweep; earlier++)
        if (strcasecmp(plan->flags.sweeps[earlier].key, given->key) == 0)
            return error_set(error, "--sweep %s is given twice; put all its values in one",
                             given->key);
    plan->point_count *= count;
    return plan->point_count <= MAX_SERIES_POINTS ||
           error_set(error, "--sweep: the combinations pass the limit of %d", MAX_SERIES_POINTS);
}

bool series_plan_make(SeriesPlan *plan, SeriesFlags flags, Error *error)
{
    *plan = (SeriesPlan){.flags = flags, .point_count = flags.against ? 2 : 1};
    uint64_t rounds = flags.against ? AGAINST_ROUNDS : 1;
    if (flags.repeat && (!text_to_unsigned(flags.repeat, &rounds) || rounds == 0))
        return error_set(error, "--repeat: expected a number of rounds, such as 3, got '%.60s'",
                         flags.repeat);
    if (flags.sweep_count > MAX_SWEEPS)
        return error_set(error, "--sweep may be given %d times at most", MAX_SWEEPS);
    for (size_t i = 0; i < flags.sweep_count; i++)
        if (!read_values(plan, i, error))
            return false;
    plan->round_count = rounds;
    return rounds <= MAX_SERIES_RUNS / plan->point_count ||
           error_set(error, "--repeat: the series passes the limit of %d runs", MAX_SERIES_RUNS);
}

void series_plan_free(SeriesPlan *plan)
{
    arena_free(&plan->arena);
}

SeriesPoint series_plan_point(const SeriesPlan *plan, size_t index)
{
    SeriesPoint point = {.count = plan->flags.sweep_count,
                         .is_new_side = plan->flags.against && index % 2};
    index /= plan->flags.against ? 2 : 1;
    for (size_t i = point.count; i-- > 0; index /= plan->value_counts[i]) {
        point.items[i] = plan->flags.sweeps[i];
        point.items[i].value = plan->values[i][index % plan->value_counts[i]];
    }
    if (point.is_new_side)
        point.items[point.count++] =
            (Assignment){.flag = "--against", .key = "hosts", .value = plan->flags.against};
    return point;
}
