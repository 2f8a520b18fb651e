#include "run/snapshot_job.h"

#include <stdlib.h>

#include "base/text.h"
#include "report/log.h"

enum { MAX_LISTED_NODES = 10 };

Snapshot *snapshot_job_load(const char *directory, const char *format_name, Error *error)
{
    SnapshotFormat format = SNAPSHOT_AUTO;
    if (format_name && text_is_word(bytes_of(format_name), "keeper")) {
        format = SNAPSHOT_KEEPER;
    } else if (format_name && text_is_word(bytes_of(format_name), "zookeeper")) {
        format = SNAPSHOT_ZOOKEEPER;
    } else if (format_name) {
        error_set(error, "--snapshot-format: expected keeper or zookeeper, got '%.60s'",
                  format_name);
        return NULL;
    }
    Snapshot *snapshot = snapshot_load(directory, format, error);
    if (snapshot && snapshot_source(snapshot))
        log_line("Loaded initial nodes from snapshot %s", snapshot_source(snapshot));
    else if (snapshot)
        log_line("No initial snapshot found");
    return snapshot;
}

static size_t add_nodes(Snapshot *snapshot, const StartTree *tree)
{
    Buffer scratch = {0};
    size_t added = 0, refused = 0;
    for (size_t i = 0; i < tree->paths.count; i++) {
        Bytes path = path_list_get(&tree->paths, i);
        SnapshotAddition addition =
            snapshot_add(snapshot, path, start_tree_data(tree, i, &scratch));
        if (addition == SNAPSHOT_ADDED && ++added <= MAX_LISTED_NODES)
            log_line("Adding expected node %.*s", BYTES_SHOWN(path));
        refused += addition == SNAPSHOT_REFUSED;
    }
    buffer_free(&scratch);
    if (added > MAX_LISTED_NODES)
        log_line("  and %zu more", added - MAX_LISTED_NODES);
    if (refused)
        log_line(
            "Warning: %zu nodes cannot be added, because they lie below an ephemeral or TTL node",
            refused);
    return added;
}

bool snapshot_job_write(Snapshot *snapshot, const StartTree *tree, bool is_dry_run, Error *error)
{
    size_t added = add_nodes(snapshot, tree);
    bool raised = tree->prefix_levels == 0 &&
                  snapshot_raise_counter(snapshot, bytes_of("/"), tree->root_counter);
    for (size_t i = 0; i < tree->paths.count; i++)
        raised |= snapshot_raise_counter(snapshot, path_list_get(&tree->paths, i),
                                         tree->nodes[i].counter);
    if (added == 0)
        log_line("No new nodes added");
    if (is_dry_run)
        log_line("Dry run: nothing was written");
    if (is_dry_run || (added == 0 && !raised))
        return true;

    log_line("Generating snapshot with starting data");
    char *path = snapshot_write(snapshot, error);
    if (!path)
        return false;
    log_line("Wrote %s, with %zu new nodes", path, added);
    if (snapshot_had_membership(snapshot))
        log_line("The cluster's membership was dropped: a server that boots from it uses its own "
                 "config");
    free(path);
    return true;
}
