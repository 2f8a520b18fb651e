/* The sets of paths that requests draw from, and the `path` keys that name them. */
#pragma once

#include "base/hash_map.h"
#include "base/path_list.h"
#include "client/session.h"
#include "workload/zipf.h"

typedef enum {
    SET_LITERAL,  /* the explicit paths of one request */
    SET_CHILDREN, /* children_of */
    SET_TAGGED,
    SET_PRIVATE, /* what one `create` made, for its own removes */
} PathSetKind;

/*
 * `paths` is fixed once the load starts, and shared by all workers. A dynamic set is dealt out
 * from there: each worker reads, feeds and removes only its own share.
 */
typedef struct PathSet {
    PathSetKind kind;
    const char *name;         /* the parent or the tag */
    const ConfigNode *reader; /* the first `path` that draws from it, or NULL */
    PathList paths;
    bool in_setup;                    /* a setup node has this tag */
    bool has_random_names;            /* and its path depends on the seed */
    bool gains_paths;                 /* a `create` adds to it */
    bool loses_paths;                 /* a `create` removes from it */
    bool has_ephemerals;              /* a `create` adds ephemeral nodes to it */
    bool is_foreign;                  /* its starting paths lie outside the setup roots */
    const ConfigNode *keep_count_key; /* NULL if no `create` keeps its count */
    uint64_t keep_count;              /* 0: the starting size */
    bool may_vanish;                  /* the workload's own removes can hit its paths */
    bool is_dynamic;
    size_t share_index; /* if dynamic */
    struct PathSet *next;
    UT_hash_handle hh;
} PathSet;

/* The sets themselves live in the config's arena. */
typedef struct {
    PathSet *all;
    PathSet *by_parent, *by_tag;
    size_t dynamic_count;
    const char *private_root; /* if not NULL, the paths of the config lie below it */
} PathSets;

/* All sources of one request together. Ranks run through the sets in this order. */
typedef struct {
    PathSet **sets;
    size_t count;
    Zipf zipf;
} PathGetter;

PathSet *path_sets_add(PathSets *sets, Config *config, PathSetKind kind);

/* Finds or adds the set of that parent or tag. */
PathSet *path_sets_named(PathSets *sets, Config *config, PathSetKind kind, const char *name);

/* The set that a `tag` or `tagged` key names; NULL for NULL. */
PathSet *path_sets_read_tag(PathSets *sets, ConfigNode *node);

/* Reads `path` and `zipf`. Without a `fallback`, a path is required. Faults go to the config. */
PathGetter path_getter_read(PathSets *sets, ConfigNode *request, const char *fallback);
void path_getter_describe(const PathGetter *getter, Buffer *out);

/* After all reading: checks the tags and decides which sets are dynamic. */
void path_sets_link(PathSets *sets);

/* Makes the set dynamic if a `create` feeds it and it is used. No planner may exist yet. */
void path_sets_make_dynamic_if_needed(PathSets *sets, PathSet *set);

/* After the setup: lists the children_of sets. */
bool path_sets_resolve(PathSets *sets, Session *session, Error *error);

void path_sets_free(PathSets *sets);
