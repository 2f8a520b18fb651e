/* What a generated workload can do to a server's tree, for those who must keep it from harm. */
#pragma once

#include "workload/workload.h"

bool footprint_has_writes(const Workload *workload);

/* Whether a run of this workload could have made the node, by its path, kind and size. */
bool footprint_fits(const Workload *workload, Bytes path, Stat stat);

/* Whether the load could have created a node of that path. */
bool footprint_may_create(const Workload *workload, Bytes path);

/* How many nodes the setup makes in a root that has a constant name. */
uint64_t footprint_count_setup_nodes(const Workload *workload, Bytes root);

/*
 * Once the paths are resolved: appends those that the load may overwrite or remove. The server has
 * listed those in `found`; those in `named` follow from the config, and may be absent.
 */
void footprint_list_changed(const Workload *workload, PathList *found, PathList *named);

/* Once the paths are resolved: whether the load may remove this node of the setup. */
bool footprint_may_remove(const Workload *workload, Bytes path);

/* Appends a phrase for each place outside the sorted roots that the requests may write. */
void footprint_describe_outside(const Workload *workload, const PathList *roots, PathList *phrases);
