#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/unit.h"

static Error error;

static const char *content_of(const char *path)
{
    Buffer *content = new_buffer();
    assert_true(file_read(path, 100, content, &error));
    return buffer_text(content);
}

/* Hidden files count, since that is what a forgotten temporary file would be. */
static size_t files_in_folder(void)
{
    glob_t found;
    assert_int_equal(glob("*", GLOB_PERIOD, NULL, &found), 0);
    size_t count = found.gl_pathc - 2; /* . and .. */
    globfree(&found);
    return count;
}

TEST(a_write_replaces_the_file_and_leaves_the_old_one_whole)
{
    write_file("result", "old content");
    assert_int_equal(link("result", "held_by_a_reader"), 0);
    assert_true(file_write_atomically("result", bytes_of("new"), &error));
    assert_string_equal(content_of("result"), "new");
    assert_string_equal(content_of("held_by_a_reader"), "old content");
    assert_int_equal(files_in_folder(), 2);
}

TEST(a_write_that_fails_midway_changes_nothing)
{
    write_file("result", "old");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    bool written = file_write_atomically("result", bytes_of("too long to fit"), &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(written);
    assert_string_equal(content_of("result"), "old");
    assert_int_equal(files_in_folder(), 1);
}

TEST(a_write_follows_a_link_and_keeps_the_file_private)
{
    write_file("target", "old");
    assert_int_equal(chmod("target", 0600), 0);
    assert_int_equal(symlink("target", "link"), 0);
    assert_true(file_write_atomically("link", bytes_of("new"), &error));
    assert_string_equal(content_of("target"), "new");
    struct stat status;
    assert_int_equal(stat("target", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(a_pipe_is_written_in_place)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_true(file_write_atomically("pipe", bytes_of("abc"), &error));
    char received[8] = "";
    assert_int_equal(read(reader, received, sizeof received), 3);
    assert_string_equal(received, "abc");
    close(reader);
}

TEST(checking_a_path_changes_nothing)
{
    write_file("present", "old");
    assert_true(file_check_writable("present", &error));
    assert_true(file_check_writable("absent", &error));
    assert_string_equal(content_of("present"), "old");
    assert_int_equal(files_in_folder(), 1);
}

TEST(checking_refuses_what_cannot_be_written)
{
    write_file("folder/file", "");
    const char *paths[] = {"", "folder", "missing/result", "folder/file/result"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_false(file_check_writable(paths[i], &error));
        assert_contains(error.text, formatted("cannot write %s: ", paths[i]));
    }
}

TEST(reading_allows_exactly_the_limit)
{
    write_file("five", "12345");
    assert_true(file_read("five", 5, new_buffer(), &error));
    assert_false(file_read("five", 4, new_buffer(), &error));
    assert_contains(error.text, "larger than the limit");
}

TEST(an_extension_belongs_to_the_last_name)
{
    assert_string_equal(file_extension("a.d/b.tar.gz"), ".gz");
    assert_string_equal(file_extension("a.d/b"), "");
    assert_string_equal(file_extension("a/.hidden"), "");
}

TEST(a_link_to_a_missing_file_is_followed_and_permissions_are_kept)
{
    struct stat status;
    assert_int_equal(symlink("target", "link"), 0);
    assert_true(file_write_atomically("link", bytes_of("first"), &error));
    assert_int_equal(chmod("target", 0666), 0);
    assert_true(file_write_atomically("link", bytes_of("second"), &error));
    assert_int_equal(lstat("target", &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 0666);
    assert_int_equal(status.st_size, strlen("second"));
}
