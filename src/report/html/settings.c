#include "report/html/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

#include "base/memory.h"
#include "base/text.h"

/* For all results together. A config may hold megabytes of node data. */
enum { MAX_SETTINGS_BYTES = 240000, MAX_LOGS_IN_COMMAND = 100, MAX_NAMED_SECRETS = 10 };

/* As a result has it in place of a secret. */
#define HIDDEN_VALUE "(hidden)"

#define SHELL_SAFE_CHARACTERS                                                                      \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

static void add_provenance(Buffer *out, const HtmlPage *page, size_t index)
{
    const Result *result = html_page_result(page, index);
    buffer_printf(out, "<ul class=\"facts\">");
    if (page->count > 1)
        html_element(out, "li", "", page->saved[index].path);
    buffer_printf(out, "<li>keeper-bench ");
    html_text(out, bytes_of(result->client_version));
    buffer_printf(out, "</li><li>%zu load thread%s</li><li>seed %" PRIu64 "</li></ul>",
                  result->threads, result->threads == 1 ? "" : "s", result->seed);
}

/* ---- The config ---- */

/* html_text spells an unprintable character as its bytes, which a config reads as other text. */
static void add_config_line(Buffer *out, Bytes line)
{
    while (line.size) {
        wchar_t character;
        size_t length = mbrtowc(&character, (const char *)line.data, line.size, &(mbstate_t){0});
        bool is_valid = length > 0 && length <= line.size;
        length = is_valid ? length : 1;
        if (is_valid && !iswprint((wint_t)character))
            buffer_printf(out, character > 0xFFFF ? "\\U%08x" : "\\u%04x", (unsigned)character);
        else
            html_text(out, (Bytes){line.data, length});
        line = bytes_after(line, length);
    }
    buffer_put_u8(out, '\n');
}

/* The script offers only a whole config for copying, and knows it by its file name. */
static void add_config(Buffer *out, json_object *settings, const char *file_name, size_t max_bytes)
{
    const char *json =
        json_object_to_json_string_ext(settings, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE);
    Bytes rest = bytes_of(memory_require((void *)json));
    bool is_cut = rest.size > max_bytes;
    if (is_cut) {
        rest.size = max_bytes;
        buffer_printf(out,
                      "<p class=\"caution\">The config is too long for this page, and is cut off. "
                      "Save the key <code>settings</code> of the JSON result as %s.</p>"
                      "<pre class=\"scroll\">",
                      file_name);
    } else {
        buffer_printf(out, "<pre class=\"scroll\" data-file-name=\"%s\">", file_name);
    }
    while (rest.size)
        add_config_line(out, text_split(&rest, '\n'));
    buffer_printf(out, "</pre>");
}

/* ---- Running it again ---- */

static void append_shell_word(Buffer *out, const char *word)
{
    bool needs_quotes = !text_consists_of(bytes_of(word), SHELL_SAFE_CHARACTERS);
    buffer_printf(out, needs_quotes ? " '" : " ");
    for (; *word; word++)
        if (*word == '\'')
            buffer_printf(out, "'\\''");
        else
            buffer_put_u8(out, (uint8_t)*word);
    if (needs_quotes)
        buffer_put_u8(out, '\'');
}

static void add_command(Buffer *out, const Result *result, const char *file_name)
{
    Buffer command = {0};
    buffer_printf(&command, "keeper-bench --config %s --seed %" PRIu64, file_name, result->seed);
    ReplayInputs logs = result->replay ? result->replay->inputs : (ReplayInputs){0};
    if (result->replay && (logs.count == 0 || logs.count > MAX_LOGS_IN_COMMAND)) {
        buffer_printf(&command, " --input-request-log LOG");
        logs.count = 0;
    }
    for (size_t i = 0; i < logs.count; i++) {
        buffer_printf(&command, " --input-request-log");
        append_shell_word(&command, logs.items[i].name);
    }
    buffer_printf(out, "<p>To run it again, save the config as %s, and use:</p>", file_name);
    html_element(out, "code", "command", buffer_text(&command));
    buffer_free(&command);
}

typedef struct {
    Buffer path, names;
    size_t count;
} HiddenKeys;

static void find_hidden_keys(HiddenKeys *found, json_object *value)
{
    size_t path_size = found->path.size;
    if (json_object_is_type(value, json_type_object)) {
        json_object_iter member;
        json_object_object_foreachC(value, member)
        {
            buffer_printf(&found->path, "%s%s", path_size ? "." : "", member.key);
            find_hidden_keys(found, member.val);
            found->path.size = path_size;
        }
    } else if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            buffer_printf(&found->path, "[%zu]", i);
            find_hidden_keys(found, json_object_array_get_idx(value, i));
            found->path.size = path_size;
        }
    } else if (value && strcmp(json_object_get_string(value), HIDDEN_VALUE) == 0 &&
               found->count++ < MAX_NAMED_SECRETS) {
        buffer_printf(&found->names, "%s%s", found->names.size ? ", " : "",
                      buffer_text(&found->path));
    }
}

static void add_secrets_to_fill_in(Buffer *out, json_object *settings)
{
    HiddenKeys found = {0};
    find_hidden_keys(&found, settings);
    if (found.count) {
        buffer_printf(out, "<p class=\"caution\">Secrets are not in this page. First replace "
                           "“" HIDDEN_VALUE "” at ");
        html_text(out, buffer_bytes(&found.names));
        buffer_printf(out, "%s.</p>", found.count > MAX_NAMED_SECRETS ? " and elsewhere" : "");
    }
    buffer_free(&found.path);
    buffer_free(&found.names);
}

static void add_reminders(Buffer *out, const Result *result)
{
    size_t shards = result->shard.count ? result->shard.count : result->merged_shards;
    buffer_printf(out, "<p class=\"note\">");
    if (shards > 1)
        buffer_printf(out, "For the same load, start it as %zu shards. ", shards);
    buffer_printf(out, "Files that it names must be at the same paths. A result does not record "
                       "--no-setup, --no-cleanup, --force or --server-port, so add those that the "
                       "run had.</p>");
}

void html_add_settings(Buffer *out, const HtmlPage *page)
{
    for (size_t i = 0; i < page->count; i++) {
        const SavedResult *saved = &page->saved[i];
        char file_name[40] = "settings.yaml";
        if (page->count > 1)
            snprintf(file_name, sizeof file_name, "settings-%zu.yaml", i + 1);
        html_page_open_card(out, page, i, "Config as used",
                            page->count > 1 ? "settings" : "settings wide");
        add_provenance(out, page, i);
        add_command(out, &saved->result, file_name);
        add_secrets_to_fill_in(out, saved->settings);
        add_reminders(out, &saved->result);
        add_config(out, saved->settings, file_name, MAX_SETTINGS_BYTES / page->count);
        buffer_printf(out, "</div>\n");
    }
}
