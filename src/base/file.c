#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"

enum { READ_STEP_BYTES = 64 << 10, MAX_LINK_HOPS = 40 };

bool file_read(const char *path, size_t max_bytes, Buffer *content, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    while (!feof(file) && !ferror(file) && content->size <= max_bytes)
        content->size += fread(buffer_reserve(content, READ_STEP_BYTES), 1, READ_STEP_BYTES, file);
    bool ok = !ferror(file) || error_set(error, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    if (ok && content->size > max_bytes)
        return error_set(error, "%s is larger than the limit of %zu MiB", path, max_bytes >> 20);
    return ok;
}

static bool cannot_write(const char *path, int code, Error *error)
{
    return error_set(error, "cannot write %s: %s", path, strerror(code));
}

/* Returns 0 or an errno value, as does write_and_close. */
static int write_all(int fd, Bytes content)
{
    while (content.size) {
        ssize_t written = write(fd, content.data, content.size);
        if (written >= 0)
            content = bytes_after(content, (size_t)written);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int write_and_close(int fd, Bytes content, bool durable)
{
    int code = write_all(fd, content);
    if (!code && durable && fsync(fd))
        code = errno;
    return close(fd) && !code ? errno : code;
}

/* Unlike realpath, it also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = memory_format("%s", path), target[PATH_MAX];
    for (int hops = 0; hops < MAX_LINK_HOPS; hops++) {
        ssize_t length = readlink(current, target, sizeof target);
        if (length <= 0)
            break;
        char *next =
            memory_format("%.*s%.*s", target[0] == '/' ? 0 : file_directory_length(current),
                          current, (int)length, target);
        free(current);
        current = next;
    }
    return current;
}

static char *name_beside(const char *path)
{
    return memory_format("%.*s.keeper-bench-%016" PRIx64, file_directory_length(path), path,
                         random_fresh_seed());
}

/* Replacing /dev/stdout would destroy the file that it is being appended to. */
static int find_own_stream(const struct stat *target)
{
    struct stat status;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && status.st_dev == target->st_dev &&
            status.st_ino == target->st_ino)
            return fd;
    return -1;
}

/* Returns 0 or an errno value. Without `may_wait`, a device or pipe is not opened. */
static int open_target(FileWriter *writer, bool may_wait)
{
    const char *path = writer->path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || path[0] == '\0'))
        return errno;
    if (exists && S_ISDIR(status.st_mode))
        return EISDIR;
    if (exists && access(path, W_OK))
        return errno;
    int own_fd = exists ? find_own_stream(&status) : -1;
    if (own_fd >= 0) {
        writer->fd = fcntl(own_fd, F_DUPFD_CLOEXEC, 0);
    } else if (!exists || S_ISREG(status.st_mode)) {
        writer->target = follow_links(path);
        writer->temporary = name_beside(writer->target);
        writer->fd = open(writer->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (writer->fd >= 0 && exists)
            fchmod(writer->fd, status.st_mode & 0777); /* where it fails, there are no modes */
    } else if (may_wait) {
        writer->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        return 0;
    }
    return writer->fd < 0 ? errno : 0;
}

static bool begin_writing(FileWriter *writer, const char *path, bool may_wait, Error *error)
{
    *writer = (FileWriter){.path = path, .fd = -1};
    int code = open_target(writer, may_wait);
    if (code == 0)
        return true;
    file_writer_end(writer, false, error);
    cannot_write(path, code, error);
    return false;
}

bool file_writer_begin(FileWriter *writer, const char *path, Error *error)
{
    return begin_writing(writer, path, true, error);
}

bool file_writer_add(FileWriter *writer, Bytes piece, Error *error)
{
    int code = write_all(writer->fd, piece);
    return !code || cannot_write(writer->path, code, error);
}

bool file_writer_end(FileWriter *writer, bool commit, Error *error)
{
    bool has_temporary = writer->temporary && writer->fd >= 0;
    int code =
        writer->fd < 0 ? 0 : write_and_close(writer->fd, bytes_of(""), commit && has_temporary);
    if (has_temporary && commit && !code && rename(writer->temporary, writer->target))
        code = errno;
    if (has_temporary && (code || !commit))
        unlink(writer->temporary);
    free(writer->temporary);
    free(writer->target);
    return !commit || !code || cannot_write(writer->path, code, error);
}

bool file_write_atomically(const char *path, Bytes content, Error *error)
{
    FileWriter writer;
    if (!file_writer_begin(&writer, path, error))
        return false;
    bool is_written = file_writer_add(&writer, content, error);
    return file_writer_end(&writer, is_written, error) && is_written;
}

bool file_check_writable(const char *path, Error *error)
{
    FileWriter writer;
    return begin_writing(&writer, path, false, error) && file_writer_end(&writer, false, error);
}

/* The file stays private if it cannot have the model's group, or if the model is gone. */
static void share_like(int fd, const char *model)
{
    struct stat status;
    if (stat(model, &status) == 0 && fchown(fd, (uid_t)-1, status.st_gid) == 0)
        fchmod(fd, status.st_mode & 0666);
}

/* Some file systems lack the flag and others lack hard links. Returns 0 or an errno value. */
static int name_without_replacing(const char *temporary, const char *path)
{
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return 0;
    return errno == EEXIST || link(temporary, path) ? errno : 0;
}

bool file_create_atomically(const char *path, Bytes content, const char *model, Error *error)
{
    char *temporary = name_beside(path);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, model ? 0600 : 0666);
    if (fd >= 0 && model)
        share_like(fd, model);
    int code = fd < 0 ? errno : write_and_close(fd, content, true);
    if (!code)
        code = name_without_replacing(temporary, path);
    if (fd >= 0)
        unlink(temporary);
    free(temporary);
    return !code || cannot_write(path, code, error);
}

bool file_is_same(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

bool file_is_same_target(const char *path, const char *other_path)
{
    char *one = follow_links(path), *other = follow_links(other_path);
    int length = file_directory_length(one), other_length = file_directory_length(other);
    char *folder = memory_format("%.*s.", length, one),
         *other_folder = memory_format("%.*s.", other_length, other);
    bool is_same =
        file_is_same(path, other_path) ||
        (strcmp(one + length, other + other_length) == 0 && file_is_same(folder, other_folder));
    free(one);
    free(other);
    free(folder);
    free(other_folder);
    return is_same;
}

int file_directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

const char *file_extension(const char *path)
{
    const char *name = path + file_directory_length(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

static bool cannot_write_temporary(int code, Error *error)
{
    return error_set(error,
                     "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
                     temporary_folder(), strerror(code));
}

int file_open_temporary(Error *error)
{
    char *path = memory_format("%s/keeper-bench-XXXXXX", temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        cannot_write_temporary(errno, error);
    else
        unlink(path);
    free(path);
    return fd;
}

bool file_write_temporary(int fd, Bytes content, Error *error)
{
    int code = write_all(fd, content);
    return !code || cannot_write_temporary(code, error);
}

bool file_read_at(int fd, uint64_t offset, uint8_t *into, size_t count, Error *error)
{
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(fd, into + done, count - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return error_set(error, "cannot read: %s",
                             got ? strerror(errno) : "the file is cut short");
    }
    return true;
}
