/* Feeds arbitrary bytes to both snapshot formats. What loads must load again after an update. */
#include <stdlib.h>

#include "commands/snapshot_summary.h"
#include "replay/plan/start_tree.h"

static void update(const SnapshotCodec *codec, Bytes plain)
{
    Error error;
    SnapshotImage image = {0}, again = {0};
    Buffer output = {0};
    if (codec->decode(&image, plain, &error) && tree_begin_update(&image.tree, &error)) {
        tree_add(&image.tree, bytes_of("/new"), bytes_of("data"));
        tree_raise_counter(&image.tree, bytes_of("/new"), (int64_t)(plain.size % 2) << 40);
        if (codec->encode(&image, &output, &error) &&
            (!codec->decode(&again, buffer_bytes(&output), &error) ||
             HASH_COUNT(again.tree.nodes) != HASH_COUNT(image.tree.nodes)))
            abort();
        free(codec->name_next(&image));
    }
    tree_free(&image.tree);
    tree_free(&again.tree);
    buffer_free(&output);
}

static void use_as_start_tree(Bytes content)
{
    Stream stream;
    SnapshotFile file;
    stream_open_bytes(&stream, content);
    if (snapshot_file_read(&file, "-", &stream, &(Error){""})) {
        Buffer summary = {0};
        StartTree tree = {0};
        snapshot_summary_describe(&file, &summary);
        start_tree_copy_snapshot(&tree, &file.image.tree);
        start_tree_free(&tree);
        buffer_free(&summary);
    }
    snapshot_file_free(&file);
    stream_close(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Not through `unpack`: checksums would stop nearly every input there. */
    update(&KEEPER_SNAPSHOTS, (Bytes){data, size});
    update(&ZOOKEEPER_SNAPSHOTS, (Bytes){data, size});
    use_as_start_tree((Bytes){data, size});
    return 0;
}
