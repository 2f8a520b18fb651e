#include <glob.h>
#include <unistd.h>

#include "samples.h"

TEST(additions_are_refused_where_a_server_would_not_take_them)
{
    static const char *const REFUSED[] = {
        "/keeper/a", "/zookeeper", "/app/alive/a", "/ttl/a", "/no/a", "", "a", "//a", "/app/"};
    copy_sample(V9_SAMPLE, V9_SAMPLE);
    Snapshot *snapshot = loaded("synthetic-v9", SNAPSHOT_KEEPER);
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        assert_int_equal(add(snapshot, REFUSED[i]), SNAPSHOT_REFUSED);
    assert_int_equal(add(snapshot, "/"), SNAPSHOT_PRESENT);
    assert_int_equal(add(snapshot, "/app/alive"), SNAPSHOT_PRESENT);
    assert_int_equal(add(snapshot, "/keepers"), SNAPSHOT_ADDED);
    assert_int_equal(add(snapshot, "/container/a"), SNAPSHOT_ADDED);
    assert_false(snapshot_raise_counter(snapshot, bytes_of("/keeper"), 5));
    assert_false(snapshot_raise_counter(snapshot, bytes_of("/no"), 5));
}

TEST(a_counter_only_rises)
{
    Snapshot *snapshot = loaded("new", SNAPSHOT_ZOOKEEPER);
    add(snapshot, "/queue");
    add(snapshot, "/queue/a");
    assert_false(snapshot_raise_counter(snapshot, bytes_of("/queue"), 1));
    assert_true(snapshot_raise_counter(snapshot, bytes_of("/queue"), 42));
    assert_false(snapshot_raise_counter(snapshot, bytes_of("/queue"), 7));
    assert_int_equal(node_of(image_of(written(snapshot)), "/queue")->counter, 42);
}

TEST(a_missing_directory_is_made_only_by_writing)
{
    Snapshot *snapshot = loaded("a/b/", SNAPSHOT_ZOOKEEPER);
    assert_null(snapshot_source(snapshot));
    assert_int_not_equal(access("a", F_OK), 0);
    assert_string_equal(written(snapshot), "a/b/version-2/snapshot.1");
    assert_string_equal(written(loaded("a/b", SNAPSHOT_AUTO)), "a/b/version-2/snapshot.2");
    assert_string_equal(written(loaded("c/version-2/", SNAPSHOT_ZOOKEEPER)),
                        "c/version-2/snapshot.1");
}

TEST(the_highest_finished_number_is_loaded_and_none_is_used_twice)
{
    write_file("data/snapshot_99.bin", "older");
    copy_sample(V3_SAMPLE, "data/snapshot_120.bin");
    write_file("data/snapshot_500.bin.zstd", "unfinished");
    write_file("data/tmp_snapshot_500.bin.zstd", "");
    Snapshot *snapshot = loaded("data", SNAPSHOT_AUTO);
    assert_string_equal(snapshot_source(snapshot), "data/snapshot_120.bin");
    assert_string_equal(written(snapshot), "data/snapshot_501.bin");
}

TEST(a_damaged_latest_file_is_no_reason_to_take_an_older_one)
{
    copy_sample(V3_SAMPLE, "data/snapshot_120.bin");
    write_file("data/snapshot_121.bin", "damaged");
    assert_contains(load_failure("data", SNAPSHOT_AUTO), "data/snapshot_121.bin");
}

TEST(formats_are_not_mixed)
{
    copy_sample(V3_SAMPLE, "data/snapshot_120.bin");
    assert_contains(load_failure("data", SNAPSHOT_ZOOKEEPER), "is a Keeper snapshot");
    copy_sample(ZOOKEEPER_SAMPLE, "data/version-2/snapshot.c");
    assert_contains(load_failure("data/version-2", SNAPSHOT_KEEPER), "is a ZooKeeper snapshot");
    assert_contains(load_failure("data", SNAPSHOT_AUTO), "both formats");
}

TEST(unusable_places_fail_early)
{
    write_file("file", "");
    assert_contains(load_failure("file/below", SNAPSHOT_AUTO), "Not a directory");
    assert_contains(load_failure("", SNAPSHOT_AUTO), "is empty");
    write_file("odd/snapshot_notes.txt", "");
    assert_contains(load_failure("odd", SNAPSHOT_AUTO), "no usable index");
    write_file("folder/other", "");
    mkdir("folder/snapshot_1.bin", 0700);
    assert_contains(load_failure("folder", SNAPSHOT_AUTO), "not a regular file");
}

TEST(a_file_that_appears_meanwhile_is_kept_and_nothing_is_left_behind)
{
    Snapshot *snapshot = loaded("data", SNAPSHOT_KEEPER);
    write_file("data/snapshot_2.bin.zstd", "theirs");
    assert_contains(write_failure(snapshot), "File exists");
    assert_string_equal(buffer_text(content_of("data/snapshot_2.bin.zstd")), "theirs");
    glob_t hidden;
    assert_int_equal(glob("data/.[!.]*", 0, NULL, &hidden), GLOB_NOMATCH);
}

TEST(the_new_file_is_as_private_as_its_input)
{
    struct stat status;
    chmod(copy_sample(V6_SAMPLE, V6_SAMPLE), 0440);
    assert_int_equal(stat(written(loaded("synthetic-v6", SNAPSHOT_AUTO)), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0440);
}
