/* Keeper's feature flags, which say what a server can do beyond the common operations. */
#pragma once

/* Keeper's own numbering. */
typedef enum {
    FEATURE_FILTERED_LIST = 0,
    FEATURE_MULTI_READ = 1,
    FEATURE_CHECK_NOT_EXISTS = 2,
    FEATURE_CREATE_IF_NOT_EXISTS = 3,
    FEATURE_REMOVE_RECURSIVE = 4,
    FEATURE_MULTI_WATCHES = 5,
    FEATURE_CHECK_STAT = 6,
    FEATURE_PERSISTENT_WATCHES = 7,
    FEATURE_CREATE_WITH_STATS = 8,
    FEATURE_TRY_REMOVE = 9,
    FEATURE_LIST_WITH_DATA = 10,
    FEATURE_LIST_RECURSIVE = 11,
    FEATURE_COUNT
} Feature;

/* For the `needs` of an Operation. */
#define NEEDS(feature) (1U << FEATURE_##feature)

/* Discovery does not look for it, so no server is taken to have it. */
#define NEEDS_UNDETECTED_FEATURE (1U << FEATURE_COUNT)
