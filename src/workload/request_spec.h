/* The entries of `generator.requests`. They live in the config's arena. */
#pragma once

#include "config/defaults.h"
#include "stats/tally.h"
#include "workload/getter.h"
#include "workload/path_set.h"

enum { MAX_MULTI_SIZE = 100000, MAX_REQUEST_BYTES = 256 << 20 };

typedef struct RequestSpec RequestSpec;

typedef struct {
    RequestSpec *entries;
    size_t count;
    uint64_t total_weight;
} RequestMix;

struct RequestSpec {
    OpKind kind;
    bool is_plain; /* the planner only draws its path, without zipf, and its watch */
    uint64_t weight;
    uint64_t weight_end; /* its own and that of all entries before it */
    PathGetter paths;    /* for a create, the parents */
    double watch_probability;
    StringGetter data;

    IntegerGetter name_length;
    CreateFlags create_flags;
    double remove_factor;
    bool keeps_count;
    PathSet *created; /* where acknowledged creates go; may be NULL */

    RequestMix parts;   /* of a multi */
    IntegerGetter size; /* 0 for one of each part */

    const ConfigNode *source;
};

extern const ConfigDefault REQUEST_DEFAULTS[];

/* Reads every `requests` of every `generator`. Faults go to the config. */
RequestMix request_mix_read(Config *config, PathSets *sets);

/* Appends one line for each entry. */
void request_mix_describe(const RequestMix *mix, Buffer *out);

/* The largest amount of names and data that one request can carry. */
uint64_t request_mix_max_bytes(const RequestMix *mix);

/* What the mix may send that not every server takes as it is. */
typedef struct {
    bool any, with_watch, with_exists;
} MultiReads;

MultiReads request_mix_multi_reads(const RequestMix *mix);

bool request_mix_sets_watches(const RequestMix *mix);

/* The first entry whose `zipf` ranks the paths of a dynamic set, or NULL. */
const RequestSpec *request_mix_find_dynamic_zipf(const RequestMix *mix);

/*
 * Once the sets are resolved: where an entry's `children_of` are all empty, the untagged creates
 * under those parents fill them. Fails if some entry still could never have a path.
 */
bool request_mix_complete_paths(const RequestMix *mix, PathSets *sets, Error *error);

static inline bool request_spec_is_multi(const RequestSpec *spec)
{
    return spec->kind == KIND_MULTI || spec->kind == KIND_MULTI_READ;
}

/* The index of an entry, chosen by weight. */
static inline size_t request_mix_draw(const RequestMix *mix, Random *random)
{
    if (mix->count == 1)
        return 0;
    uint64_t ticket = random_below(random, mix->total_weight);
    size_t low = 0;
    for (size_t high = mix->count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (mix->entries[middle].weight_end <= ticket)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
