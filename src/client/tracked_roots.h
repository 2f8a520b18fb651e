/*
 * Roots that a run may remove. Each is known by its creation, so a node that someone else has made
 * under the same name is never taken for it. Calls that take a session need it idle and ready.
 */
#pragma once

#include "client/subtree.h"

/* How much may be removed with a root. */
typedef enum {
    EXTENT_NODE,     /* only the root, if it is empty */
    EXTENT_FILTERED, /* what the filter accepts, unless it holds something else */
    EXTENT_SUBTREE,
} Extent;

typedef enum { ROOT_MISSING, ROOT_INTACT, ROOT_REPLACED } RootState;

typedef struct {
    Extent extent;
    bool must_last;    /* the owner sets it if the run itself never removes the root */
    bool has_creation; /* if not, the next inspection takes the node that it finds */
    int64_t czxid, ctime_ms;
    int64_t latest_czxid; /* if not 0, a node that is younger than this is not taken */
    RootState state;      /* at the last inspection */
} TrackedRoot;

/* A zeroed one is empty. */
typedef struct {
    PathList paths;
    TrackedRoot *items; /* one for each path */
    size_t capacity;
    PathFilter filter; /* for EXTENT_FILTERED */
} TrackedRoots;

/* A root must be added after those above it. */
void tracked_roots_add(TrackedRoots *roots, Bytes path, Extent extent);
void tracked_roots_free(TrackedRoots *roots);

/*
 * Adds nodes that the session has just tried to create, with `create_code` as the first failure
 * or ZOK. After a failure, it takes only what is then found empty, and after ZNODEEXISTS nothing.
 * False unless they were created and found.
 */
bool tracked_roots_claim(TrackedRoots *roots, const PathList *paths, Extent extent,
                         int32_t create_code, Session *session, Error *error);

/* Brings every root's state up to date. */
bool tracked_roots_inspect(TrackedRoots *roots, Session *session, Error *error);

/* Appends the roots of that extent that were intact at the last inspection. */
void tracked_roots_select_intact(const TrackedRoots *roots, Extent extent, PathList *selected);

/* The index of a root that must last and was not intact at the last inspection, or SIZE_MAX. */
size_t tracked_roots_find_lost(const TrackedRoots *roots);

/*
 * Removes the intact roots. Those that must stay for the sake of other nodes below them go to
 * `kept`. With `allow_recursive` it uses RemoveRecursive where the server has it.
 */
bool tracked_roots_remove(TrackedRoots *roots, Session *session, bool allow_recursive,
                          PathList *kept, Error *error);
