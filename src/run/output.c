#include "run/output.h"

#include <inttypes.h>

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "config/lookup.h"
#include "report/json_report.h"
#include "report/log.h"
#include "run/settings_json.h"

/* "dir/out.json" becomes "dir/out_<timestamp>.json". */
static char *file_name(const Output *output, int64_t timestamp_ms)
{
    if (!output->with_timestamp)
        return memory_format("%s", output->path);
    const char *extension = file_extension(output->path);
    return memory_format("%.*s_%" PRId64 "%s", (int)(extension - output->path), output->path,
                         timestamp_ms, extension);
}

static void check_file(const Output *output, const ConfigNode *node)
{
    char *path = file_name(output, clock_read_ns(CLOCK_REALTIME) / NS_PER_MS);
    Error error;
    if (output->path[0] == '\0')
        config_reject(node, "the file name is empty; give one, or remove the key");
    else if (file_is_same(path, node->config->root->origin))
        config_reject(node, "%s is the config itself; choose another name", path);
    else if (!file_check_writable(path, &error))
        config_reject(node, "%s; choose a file in a folder that exists and is writable",
                      error.text);
    free(path);
}

Output output_read(Config *config)
{
    Output output = {0};
    ConfigNode *file = NULL;
    CONFIG_EACH_NAMED (section, config->root, "output") {
        config_expect_section(section);
        config_refuse_unbuilt(section, "html");
        output.to_stdout = config_boolean(config_child(section, "stdout"), output.to_stdout);
        if (!file)
            file = config_child(section, "file");
    }
    if (file && file->first_child) {
        output.with_timestamp = config_boolean(config_child(file, "with_timestamp"), false);
        file = config_required(file, "path");
    }
    output.path = config_string(file, NULL);
    if (output.path && strcmp(output.path, "-") == 0)
        return (Output){.to_stdout = true};
    if (file && output.path)
        check_file(&output, file);
    return output;
}

static bool store(const Output *output, int64_t timestamp_ms, Bytes document, Error *error)
{
    char *path = file_name(output, timestamp_ms);
    bool stored = file_write_atomically(path, document, error);
    if (stored) {
        char *absolute = realpath(path, NULL);
        log_line("Storing output to \"%s\"", absolute ? absolute : path);
        free(absolute);
    }
    free(path);
    return stored;
}

bool output_write(const Output *output, const Result *result, const Config *config, Error *error)
{
    if (!output->path && !output->to_stdout)
        return true;
    Buffer document = {0};
    json_report_write(&document, result, settings_to_json(config));
    bool ok = !output->path || store(output, result->timestamp_ms, buffer_bytes(&document), error);
    buffer_put_u8(&document, '\n');
    if (output->to_stdout || !ok)
        ok = log_data(buffer_bytes(&document), ok ? error : &(Error){""}) && ok;
    buffer_free(&document);
    return ok;
}
