#include "commands/snapshot.h"

#include <stdlib.h>

#include "base/text.h"
#include "console/log.h"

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

typedef struct {
    Snapshot *snapshot;
    size_t added, refused;
    bool has_raised_counter;
} Additions;

static void add_node(Additions *additions, Bytes path, Bytes data)
{
    SnapshotAddition addition = snapshot_add(additions->snapshot, path, data);
    if (addition == SNAPSHOT_ADDED && ++additions->added <= MAX_LISTED_NODES)
        log_line("Adding expected node %.*s", BYTES_SHOWN(path));
    additions->refused += addition == SNAPSHOT_REFUSED;
}

static void add_copy(Additions *additions, const StartTree *tree, const Copies *copies,
                     size_t index)
{
    Buffer path = {0}, data = {0};
    Bytes root = copies_place(copies, index, bytes_of(""), &path);
    for (size_t end = 1; end <= root.size; end++)
        if (end == root.size || root.data[end] == '/')
            add_node(additions, (Bytes){root.data, end}, bytes_of(""));
    for (size_t i = 0; i < tree->paths.count; i++)
        add_node(additions, copies_place(copies, index, path_list_get(&tree->paths, i), &path),
                 start_tree_data(tree, i, &data));
    for (size_t i = 0; i < tree->paths.count; i++)
        additions->has_raised_counter |= snapshot_raise_counter(
            additions->snapshot, copies_place(copies, index, path_list_get(&tree->paths, i), &path),
            tree->nodes[i].counter);
    root = copies_place(copies, index, bytes_of(""), &path);
    additions->has_raised_counter |= snapshot_raise_counter(
        additions->snapshot, root.size ? root : bytes_of("/"), tree->root_counter);
    buffer_free(&path);
    buffer_free(&data);
}

static void report_additions(size_t added, size_t refused)
{
    if (added > MAX_LISTED_NODES)
        log_line("  and %zu more", added - MAX_LISTED_NODES);
    if (refused)
        log_line(
            "Warning: %zu nodes cannot be added, because they lie below an ephemeral or TTL node",
            refused);
    if (added == 0)
        log_line("No new nodes added");
}

bool snapshot_job_write(Snapshot *snapshot, const StartTree *tree, const Copies *copies,
                        bool is_dry_run, Error *error)
{
    Additions additions = {.snapshot = snapshot};
    for (size_t i = 0; i < copies->count; i++)
        add_copy(&additions, tree, copies, i);
    size_t added = additions.added;
    report_additions(added, additions.refused);
    if (is_dry_run)
        log_line("Dry run: nothing was written");
    if (is_dry_run || (added == 0 && !additions.has_raised_counter))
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
