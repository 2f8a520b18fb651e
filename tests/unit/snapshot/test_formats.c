#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

#include "codec/cityhash.h"
#include "samples.h"
#include "snapshot/packing.h"

#define Z4 "00000000 "
#define Z8 Z4 Z4
#define ONE "01000000 00000000 "
#define TWO "02000000 00000000 "
#define METADATA(index) "32 02" index ONE Z8 Z8 Z8 Z8 "00"

static const char *const ALL_SAMPLES[] = {V3_SAMPLE, V5_SAMPLE, V6_SAMPLE,
                                          V7_SAMPLE, V9_SAMPLE, ZOOKEEPER_SAMPLE};

TEST(samples_match_their_tables)
{
    for (size_t i = 0; i < COUNT_OF(ALL_SAMPLES); i++) {
        const char *path = formatted(SAMPLES "%s", ALL_SAMPLES[i]);
        Buffer *table = new_buffer();
        buffer_printf(table, "path\tdata_length\tnum_children\tseq_num\tephemeral_owner\n");
        TREE_EACH_NODE (node, &image_of(path)->tree) {
            buffer_printf(table, "%s\t%zu\t%d\t%" PRId64 "\t%" PRId64 "\n", spelt(node->path),
                          node->data.size, node->child_count, node->counter, node->ephemeral_owner);
        }
        assert_string_equal(buffer_text(table),
                            buffer_text(content_of(formatted("%s.expected.tsv", folder_of(path)))));
    }
}

static void assert_same_node(const SnapshotNode *node, const SnapshotNode *expected)
{
    size_t first = offsetof(SnapshotNode, acl_id), end = offsetof(SnapshotNode, has_ttl) + 1;
    assert_bytes_equal(node->data, expected->data);
    assert_int_equal(node->data.data == NULL, expected->data.data == NULL);
    assert_memory_equal((const char *)node + first, (const char *)expected + first, end - first);
}

TEST(an_update_keeps_everything_else)
{
    for (size_t i = 0; i < COUNT_OF(ALL_SAMPLES); i++) {
        const char *input = copy_sample(ALL_SAMPLES[i], ALL_SAMPLES[i]);
        Snapshot *snapshot = loaded(folder_of(input), SNAPSHOT_AUTO);
        assert_int_equal(add(snapshot, "/new"), SNAPSHOT_ADDED);
        const char *output = written(snapshot);
        SnapshotImage *before = image_of(input), *after = image_of(output);

        SnapshotNode *root = node_of(before, "/"), *added = node_of(after, "/new");
        assert_text_equal(added->data, "hi");
        assert_true(added->czxid >= before->tree.zxid);
        root->child_count++;
        root->counter++;
        root->cversion += codec_of(input) == &KEEPER_SNAPSHOTS;
        root->pzxid = added->czxid;
        TREE_EACH_NODE (node, &before->tree) {
            assert_same_node(node_of(after, spelt(node->path)), node);
        }
        assert_int_equal(HASH_COUNT(after->tree.nodes), HASH_COUNT(before->tree.nodes) + 1);
        assert_bytes_equal(after->acls, before->acls);
        assert_bytes_equal(after->sessions, before->sessions);
        assert_int_equal(after->version, before->version);
        assert_int_equal(after->next_session_id, before->next_session_id);
        assert_false(after->had_membership);
        assert_string_equal(snapshot_source(loaded(folder_of(input), SNAPSHOT_AUTO)), output);
        assert_bytes_equal(buffer_bytes(content_of(input)),
                           buffer_bytes(content_of(formatted(SAMPLES "%s", input))));
    }
}

TEST(a_new_file_is_the_worked_example_at_the_next_index)
{
    Snapshot *snapshot = loaded("new", SNAPSHOT_AUTO);
    add(snapshot, "/a");
    const char *path = written(snapshot);
    assert_string_equal(path, "new/snapshot_2.bin.zstd");
    Buffer *expected = new_buffer();
    buffer_append(expected, plain_of(SAMPLES V5_SAMPLE));
    assert_int_equal(expected->size, 280);
    expected->data[3] = 2;
    assert_bytes_equal(plain_of(path), buffer_bytes(expected));
}

#define ACL ONE "1f000000 0161 0162"
#define STAT ONE ONE "03000000" Z4 "04000000" Z4 "05000000 06000000 07000000" Z8
#define OLD_TAIL "01" STAT "01000000" Z4 ONE "2a000000"
#define SESSION ONE "09000000" Z4 "10270000" Z4
#define AUTH ONE "0163 0164"

/* What follows the metadata in files whose one node is the root, with a counter of 42. */
static const char *const BY_HAND[] = {
    [0] = TWO ONE "012f 0178" ACL OLD_TAIL SESSION,
    [1] = TWO ONE TWO ACL ONE "012f 0178" TWO OLD_TAIL SESSION AUTH,
    [4] = TWO ONE TWO ACL ONE "012f 0178" TWO OLD_TAIL "63000000" Z4 SESSION AUTH,
    [8] = TWO "00" TWO ONE "02000000" ACL ONE "012f 0178 02000000" STAT Z4 ONE "2a000000" Z4
              "01 e8030000" Z4 SESSION AUTH,
};

static void put_by_hand(const char *path, Bytes plain)
{
    Buffer *content = new_buffer();
    buffer_append(content, plain);
    packing_pack_frames(content);
    put_file(path, buffer_bytes(content));
}

static Bytes by_hand(size_t version)
{
    return from_hex(formatted("%02zx" METADATA(ONE) "%s", version, BY_HAND[version]));
}

TEST(versions_without_a_sample_are_read_and_written_back)
{
    for (size_t version = 0; version < COUNT_OF(BY_HAND); version++) {
        if (!BY_HAND[version])
            continue;
        Error error;
        SnapshotImage *image = new_image();
        Buffer *again = new_buffer();
        assert_true(KEEPER_SNAPSHOTS.decode(image, by_hand(version), &error));
        const SnapshotNode *root = node_of(image, "/");
        assert_int_equal(root->aversion, 7);
        assert_int_equal(root->counter, 42);
        assert_int_equal(root->memory_bytes, version == 4 ? 99 : 0);
        assert_int_equal(root->ttl_ms, version == 8 ? 1000 : 0);
        assert_true(KEEPER_SNAPSHOTS.encode(image, again, &error));
        assert_bytes_equal(buffer_bytes(again), by_hand(version));
    }
}

TEST(v0_takes_nodes_but_no_wide_counter)
{
    put_by_hand("old/snapshot_1.bin", by_hand(0));
    Snapshot *snapshot = loaded("old", SNAPSHOT_AUTO);
    add(snapshot, "/a");
    assert_bytes_equal(node_of(image_of(written(snapshot)), "/a")->inline_acl, from_hex(Z8));
    snapshot_raise_counter(snapshot, bytes_of("/a"), INT32_MAX + INT64_C(1));
    assert_contains(write_failure(snapshot), "needs format V7");
}

TEST(only_a_wide_counter_raises_the_version)
{
    for (int64_t excess = 0; excess <= 1; excess++) {
        const char *folder = formatted("%" PRId64, excess);
        copy_sample(V6_SAMPLE, formatted("%s/snapshot_120.bin.zstd", folder));
        Snapshot *snapshot = loaded(folder, SNAPSHOT_AUTO);
        assert_true(snapshot_raise_counter(snapshot, bytes_of("/app"), INT32_MAX + excess));
        const SnapshotImage *image = image_of(written(snapshot));
        assert_int_equal(image->version, 6 + excess);
        assert_int_equal(node_of(image, "/app")->counter, INT32_MAX + excess);
        assert_bytes_equal(image->acls,
                           image_of(excess ? SAMPLES V7_SAMPLE : SAMPLES V6_SAMPLE)->acls);
    }
}

TEST(zookeeper_takes_no_wide_counter)
{
    Snapshot *snapshot = loaded("new", SNAPSHOT_ZOOKEEPER);
    snapshot_raise_counter(snapshot, bytes_of("/"), INT32_MAX + INT64_C(1));
    assert_contains(write_failure(snapshot), "above ZooKeeper's limit");
}

TEST(an_unknown_version_or_a_broken_tree_is_refused)
{
    put_by_hand("v10/snapshot_1.bin", from_hex("0a"));
    assert_contains(load_failure("v10", SNAPSHOT_AUTO), "its format is V10");
    put_by_hand("bare/snapshot_1.bin", from_hex("00" METADATA(ONE) ONE Z8 Z8));
    assert_contains(load_failure("bare", SNAPSHOT_AUTO), "no root node");
    put_by_hand(
        "orphan/snapshot_1.bin",
        from_hex("00" METADATA(ONE) ONE TWO "012f 00" Z8 OLD_TAIL "042f612f62 00" Z8 OLD_TAIL Z8));
    assert_contains(load_failure("orphan", SNAPSHOT_AUTO), "without a parent");
}

/* How many proper prefixes of the file's bytes, or of their unpacked form, are accepted. */
static size_t count_loadable_cuts(const char *path, bool packed)
{
    Bytes whole = packed ? buffer_bytes(content_of(path)) : plain_of(path);
    size_t count = 0;
    for (size_t size = 0; size < whole.size; size++) {
        Error error;
        SnapshotImage image = {0};
        Buffer cut = {0};
        buffer_append(&cut, (Bytes){whole.data, size});
        count += (!packed || codec_of(path)->unpack(&image, &cut, &error)) &&
                 codec_of(path)->decode(&image, buffer_bytes(&cut), &error);
        tree_free(&image.tree);
        buffer_free(&cut);
    }
    return count;
}

TEST(every_cut_fails_except_before_an_optional_end)
{
    static const size_t OPTIONAL_ENDS[COUNT_OF(ALL_SAMPLES)] = {0, 0, 1, 1, 1, 1};
    for (size_t i = 0; i < COUNT_OF(ALL_SAMPLES); i++) {
        const char *path = formatted(SAMPLES "%s", ALL_SAMPLES[i]);
        assert_int_equal(count_loadable_cuts(path, false), OPTIONAL_ENDS[i]);
        assert_int_equal(count_loadable_cuts(path, true), codec_of(path) == &ZOOKEEPER_SNAPSHOTS);
    }
}

TEST(the_seal_catches_a_changed_byte)
{
    Buffer *content = content_of(SAMPLES ZOOKEEPER_SAMPLE);
    content->data[20] ^= 1; /* in a session id */
    put_file("data/snapshot.c", buffer_bytes(content));
    assert_contains(load_failure("data", SNAPSHOT_AUTO), "damaged");
}

TEST(gzipped_zookeeper_files_are_read)
{
    Bytes plain = plain_of(SAMPLES ZOOKEEPER_SAMPLE);
    gzFile file = gzopen("snapshot.c.gz", "wb");
    gzwrite(file, plain.data, (unsigned)plain.size);
    gzclose(file);
    assert_int_equal(add(loaded(".", SNAPSHOT_AUTO), "/app/queue"), SNAPSHOT_PRESENT);
}

TEST(frames_may_hold_zstd)
{
    enum { ROOM_BYTES = 1024 };
    uint8_t frame[25 + ROOM_BYTES] = {[16] = 0x90};
    Bytes plain = plain_of(SAMPLES V5_SAMPLE);
    size_t size = 9 + ZSTD_compress(frame + 25, ROOM_BYTES, plain.data, plain.size, 1);
    store_le32(frame + 17, (uint32_t)size);
    store_le32(frame + 21, (uint32_t)plain.size);
    Hash128 checksum = cityhash128((Bytes){frame + 16, size});
    store_le64(frame, checksum.low);
    store_le64(frame + 8, checksum.high);
    assert_bytes_equal(plain_of(put_file("data/snapshot_1.bin", (Bytes){frame, 16 + size})), plain);
}

TEST(membership_is_reported_and_dropped)
{
    copy_sample(V5_SAMPLE, V5_SAMPLE);
    copy_sample(V6_SAMPLE, V6_SAMPLE);
    assert_false(snapshot_had_membership(loaded("synthetic-v5", SNAPSHOT_AUTO)));
    assert_true(snapshot_had_membership(loaded("synthetic-v6", SNAPSHOT_AUTO)));

    Error error;
    Buffer *plain = new_buffer();
    SnapshotImage *image = image_of(SAMPLES ZOOKEEPER_SAMPLE);
    assert_false(image->had_membership);
    node_of(image, "/zookeeper/config")->data = bytes_of("server.1=one:2888:3888");
    assert_true(ZOOKEEPER_SNAPSHOTS.encode(image, plain, &error));
    put_file("data/snapshot.c", buffer_bytes(plain));
    Snapshot *snapshot = loaded("data", SNAPSHOT_AUTO);
    assert_true(snapshot_had_membership(snapshot));
    assert_false(image_of(written(snapshot))->had_membership);
}
