#include "requestlog/converter.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "requestlog/binary/binary.h"

enum { SHOWN_STDERR_BYTES = 500, MAX_SHOWN_PATH_BYTES = 200, MAX_ARGUMENTS = 16 };

typedef struct {
    RowReader base;
    char *program; /* its path */
    pid_t pid;     /* 0 once it is reaped */
    int input_fd, stderr_fd;
    uint64_t input_bytes;
    Stream output;
    RowReader *native;
} Converter;

static bool take_mark(Bytes *rest, const char *mark)
{
    *rest = text_trim(*rest);
    if (!bytes_start_with(*rest, bytes_of(mark)))
        return false;
    *rest = bytes_after(*rest, strlen(mark));
    return true;
}

/* It starts as {"name": [scalar, which a line of JSONEachRow can too if that column is an extra. */
static bool is_json_columns(Bytes rest)
{
    take_mark(&rest, "\xef\xbb\xbf");
    if (!take_mark(&rest, "{"))
        return false;
    bool spans_lines = rest.size && (rest.data[0] == '\n' || rest.data[0] == '\r');
    if (!take_mark(&rest, "\""))
        return false;
    Bytes name = text_split(&rest, '"');
    return take_mark(&rest, ":") && take_mark(&rest, "[") && !take_mark(&rest, "{") &&
           !take_mark(&rest, "[") && (spans_lines || column_from_name(name) != COLUMN_IGNORED);
}

/* A text may start with these three letters too, but has no such bytes in its first line. */
static bool is_orc(Bytes head)
{
    if (!bytes_start_with(head, bytes_of("ORC")))
        return false;
    for (size_t i = 0; i < head.size && i < 32; i++)
        if (head.data[i] < '\t')
            return true;
    return false;
}

/* As ClickHouse names it, or NULL. */
static const char *detect_format(Bytes head)
{
    if (bytes_start_with(head, (Bytes){(const uint8_t *)"ARROW1\0", 8}))
        return "Arrow";
    if (bytes_start_with(head, bytes_of("\xff\xff\xff\xff")))
        return "ArrowStream";
    if (bytes_start_with(head, bytes_of("Obj\1")))
        return "Avro";
    if (is_orc(head))
        return "ORC";
    return is_json_columns(head) ? "JSONColumns" : NULL;
}

static bool converter_recognises(Bytes head)
{
    return detect_format(head) != NULL;
}

/* Writes what follows `clickhouse local`, with a NULL after it. */
static void list_arguments(const char *format, const char **next)
{
    *next++ = "--input-format";
    *next++ = format;
    *next++ = "--output-format";
    *next++ = "Native";
    *next++ = "--max_threads=1"; /* only the order of rows holds a multi together */
    if (strcmp(format, "JSONColumns") == 0) {
        /* Strings must stay strings: a guessed time would be in this machine's zone. */
        *next++ = "--input_format_try_infer_dates=0";
        *next++ = "--input_format_try_infer_datetimes=0";
        *next++ = "--input_format_json_try_infer_numbers_from_strings=0";
    }
    *next++ = "--query";
    *next++ = "SELECT * FROM table";
    *next = NULL;
}

static void append_shell_word(Buffer *out, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-=./";
    const char *quote = word[strspn(word, PLAIN)] ? "'" : "";
    buffer_printf(out, " %s", quote);
    for (; *word; word++) {
        if (*word == '\'')
            buffer_printf(out, "'\\''");
        else
            buffer_put_u8(out, (uint8_t)*word);
    }
    buffer_printf(out, "%s", quote);
}

/* The program that undoes a stream's compression when given -dc, or NULL. */
static const char *unpacker_of(const Stream *stream)
{
    static const char *const PROGRAMS[] = {"gzip", "zstd", "xz", "bzip2", "lz4", "brotli"};
    for (size_t i = 0; stream->decompressor && i < COUNT_OF(PROGRAMS); i++)
        if (text_is_word(bytes_of(decompressor_name(stream->decompressor)), PROGRAMS[i]))
            return PROGRAMS[i];
    return NULL;
}

/* The path appears only after < and >, where no program can take it for an option or a query. */
static void append_command(Buffer *out, const char *format, const char *unpacker, const char *path)
{
    const char *arguments[MAX_ARGUMENTS];
    list_arguments(format, arguments);
    if (unpacker) {
        buffer_printf(out, "%s -dc <", unpacker);
        append_shell_word(out, path);
        buffer_printf(out, " | ");
    }
    buffer_printf(out, "clickhouse local");
    for (const char **argument = arguments; *argument; argument++)
        append_shell_word(out, *argument);
    if (!unpacker) {
        buffer_printf(out, " <");
        append_shell_word(out, path);
    }
    char *target = memory_format("%s.native", path);
    buffer_printf(out, " >");
    append_shell_word(out, target);
    free(target);
}

/* A message must neither cut a quoted path short nor respell it. */
static bool can_be_shown(const char *path)
{
    Buffer quoted = {0}, printed = {0};
    append_shell_word(&quoted, path);
    text_append_printable(&printed, buffer_bytes(&quoted));
    bool can = printed.size == quoted.size && quoted.size <= MAX_SHOWN_PATH_BYTES;
    buffer_free(&quoted);
    buffer_free(&printed);
    return can && strcmp(path, "-") != 0;
}

static void advise(const Stream *stream, const char *format, const char *path, Error *error)
{
    const char *unpacker = unpacker_of(stream);
    bool unpack_first = stream->decompressor && !unpacker;
    Buffer command = {0};
    append_command(&command, format, unpacker, !unpack_first && can_be_shown(path) ? path : "FILE");
    error_set(
        error, "reading %s needs clickhouse or clickhouse-local on PATH; install one, or %s: %s",
        format, unpack_first ? "unpack the file and convert it with" : "convert the file with",
        buffer_text(&command));
    buffer_free(&command);
}

/* The caller frees the result. NULL if PATH has no such program. */
static char *find_program(const char *name)
{
    const char *folders = getenv("PATH");
    for (Bytes rest = bytes_of(folders ? folders : ""); rest.size;) {
        Bytes folder = text_split(&rest, ':');
        char *path = memory_format("%.*s/%s", (int)folder.size, (const char *)folder.data, name);
        struct stat status;
        if (folder.size && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

/* Returns 0 or an errno value. */
static int spawn(Converter *converter, bool is_multi_call, int output_fd)
{
    const char *arguments[MAX_ARGUMENTS] = {converter->program, "local"};
    list_arguments(converter->base.format, arguments + 1 + is_multi_call);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, converter->input_fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, converter->stderr_fd, STDERR_FILENO);

    /* We ignore SIGPIPE, but it must end the child if we are killed. */
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    pid_t pid;
    int failure = posix_spawn(&pid, converter->program, &actions, &attributes,
                              (char *const *)arguments, environ);
    converter->pid = failure ? 0 : pid;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* The child's stderr is a file, so that it never waits for us to read that. */
static bool start(Converter *converter, Stream *stream, bool is_multi_call, Error *error)
{
    converter->input_fd = stream_as_file(stream, &converter->input_bytes, error);
    if (converter->input_fd < 0)
        return false;
    converter->stderr_fd = file_open_temporary(error);
    if (converter->stderr_fd < 0)
        return false;
    int ends[2];
    if (lseek(converter->input_fd, 0, SEEK_SET) < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return error_set(error, "cannot prepare the conversion: %s", strerror(errno));
    int failure = spawn(converter, is_multi_call, ends[1]);
    close(ends[1]);
    if (!failure)
        return stream_open_fd(&converter->output, ends[0], "", error);
    close(ends[0]);
    return error_set(error, "cannot run %s: %s", converter->program, strerror(failure));
}

/* Returns the wait status, or -1 if there is none to be had. */
static int reap(Converter *converter)
{
    int status = -1;
    if (!converter->output.ended)
        kill(converter->pid, SIGKILL);
    while (waitpid(converter->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    converter->pid = 0;
    return status;
}

static void append_stderr(const Converter *converter, Error *error)
{
    uint8_t start[SHOWN_STDERR_BYTES];
    ssize_t count = pread(converter->stderr_fd, start, sizeof start, 0);
    for (ssize_t i = 0; i < count; i++)
        start[i] = start[i] < ' ' ? ' ' : start[i];
    Bytes said = text_trim((Bytes){start, count > 0 ? (size_t)count : 0});
    if (said.size)
        error_set(error, "%s; it said: %.*s", error->text, (int)said.size, (const char *)said.data);
}

/* Follows the last read. The child's own failure explains a cut output best, so it comes first. */
static ReadStatus finish(Converter *converter, ReadStatus status, Error *error)
{
    if (!converter->pid)
        return status;
    int ending = reap(converter);
    const char *program = converter->program, *format = converter->base.format;
    if (ending == -1)
        error_set(error, "cannot tell whether %s converted all of this %s file", program, format);
    else if (WIFEXITED(ending) && WEXITSTATUS(ending))
        error_set(error, "%s could not convert this %s file (exit code %d)", program, format,
                  WEXITSTATUS(ending));
    else if (WIFSIGNALED(ending) && converter->output.ended)
        error_set(error, "%s could not convert this %s file (signal %d)", program, format,
                  WTERMSIG(ending));
    else if (status == READ_FAILED)
        error_prefix(error, "in what %s made of this %s file", program, format);
    else
        return status;
    append_stderr(converter, error);
    return READ_FAILED;
}

static ReadStatus converter_next(RowReader *base, LogRow *row, Error *error)
{
    Converter *converter = (Converter *)base;
    ReadStatus status = converter->native->next(converter->native, row, error);
    return status == READ_OK ? READ_OK : finish(converter, status, error);
}

/* The child shares our offset in its input. */
static double converter_progress(const RowReader *base)
{
    const Converter *converter = (const Converter *)base;
    return (double)lseek(converter->input_fd, 0, SEEK_CUR) / (double)converter->input_bytes;
}

static void converter_close(RowReader *base)
{
    Converter *converter = (Converter *)base;
    if (converter->pid) {
        kill(converter->pid, SIGKILL);
        reap(converter);
    }
    if (converter->native)
        converter->native->close(converter->native);
    stream_close(&converter->output);
    if (converter->input_fd >= 0)
        close(converter->input_fd);
    if (converter->stderr_fd >= 0)
        close(converter->stderr_fd);
    free(converter->program);
    free(converter);
}

static bool read_first_block(Converter *converter, const char *path, Error *error)
{
    if (converter->output.ended && stream_window(&converter->output).size == 0)
        error_set(error, "there are no rows");
    else
        converter->native = NATIVE_FORMAT.open(&converter->output, path, error);
    if (!converter->native) {
        finish(converter, READ_FAILED, error);
        return false;
    }
    converter->base.columns = converter->native->columns;
    return true;
}

static RowReader *converter_open(Stream *stream, const char *path, Error *error)
{
    if (!stream_fill(stream, FORMAT_HEAD_BYTES, error))
        return NULL;
    const char *format = detect_format(stream_window(stream));
    char *program = find_program("clickhouse");
    bool is_multi_call = program != NULL;
    if (!program && !(program = find_program("clickhouse-local"))) {
        advise(stream, format, path, error);
        return NULL;
    }
    Converter *converter = memory_zeroed(1, sizeof *converter);
    *converter = (Converter){.program = program, .input_fd = -1, .stderr_fd = -1, .output.fd = -1};
    converter->base = (RowReader){.format = format,
                                  .next = converter_next,
                                  .progress = converter_progress,
                                  .close = converter_close};
    if (start(converter, stream, is_multi_call, error) && read_first_block(converter, path, error))
        return &converter->base;
    converter_close(&converter->base);
    return NULL;
}

const LogFormat CONVERTED_FORMAT = {converter_recognises, converter_open};
