/* XML to the tree. The root element may have any name. */
#include <expat.h>

#include "base/memory.h"
#include "base/text.h"
#include "config/syntax.h"

typedef struct {
    XML_Parser parser;
    ConfigNode *root;
    ConfigNode *open; /* the innermost element not yet closed */
    Buffer text;      /* since the last tag */
} XmlReader;

static uint32_t current_line(const XmlReader *reader)
{
    return (uint32_t)XML_GetCurrentLineNumber(reader->parser);
}

static void stop_if_failed(XmlReader *reader)
{
    if (reader->root->config->failed)
        XML_StopParser(reader->parser, XML_FALSE);
}

/* Blanks between tags are layout, and so are those around a value on a line of its own. */
static void keep_text(XmlReader *reader, bool is_leaf)
{
    Bytes text = buffer_bytes(&reader->text), trimmed = text_trim(text);
    if (!is_leaf || (text.size && text.data[0] == '\n'))
        text = trimmed;
    if (text.size)
        config_set_text(reader->open, text);
    reader->text.size = 0;
}

static void on_start(void *context, const XML_Char *name, const XML_Char **attributes)
{
    XmlReader *reader = context;
    ConfigNode *node = reader->root;
    if (reader->open) {
        keep_text(reader, false);
        node = config_new_node(reader->open, bytes_of(name), node->origin, current_line(reader));
        config_append(reader->open, node);
    }
    for (; attributes[0]; attributes += 2)
        config_set_attribute(node, attributes[0], attributes[1]);
    reader->open = node;
    stop_if_failed(reader);
}

static void on_end(void *context, const XML_Char *name)
{
    (void)name;
    XmlReader *reader = context;
    keep_text(reader, !reader->open->first_child);
    reader->open = reader->open->parent;
    stop_if_failed(reader);
}

static void on_text(void *context, const XML_Char *text, int length)
{
    XmlReader *reader = context;
    buffer_append(&reader->text, (Bytes){(const uint8_t *)text, (size_t)length});
    if (reader->text.size > CONFIG_MAX_VALUE_BYTES)
        keep_text(reader, true);
    stop_if_failed(reader);
}

/* Without this handler expat would skip an external entity and leave the value silently empty. */
static int refuse_external_entity(XML_Parser parser, const XML_Char *context, const XML_Char *base,
                                  const XML_Char *system_id, const XML_Char *public_id)
{
    (void)parser, (void)context, (void)base, (void)system_id, (void)public_id;
    return XML_STATUS_ERROR;
}

void config_parse_xml(ConfigNode *root, Bytes content)
{
    XmlReader reader = {.parser = memory_require(XML_ParserCreate(NULL)), .root = root};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetExternalEntityRefHandler(reader.parser, refuse_external_entity);
    if (!XML_Parse(reader.parser, (const char *)content.data, (int)content.size, XML_TRUE)) {
        ConfigNode place = {
            .config = root->config, .origin = root->origin, .line = current_line(&reader)};
        enum XML_Error code = XML_GetErrorCode(reader.parser);
        XML_Index at = XML_GetCurrentByteIndex(reader.parser);
        bool follows_less_than =
            code == XML_ERROR_INVALID_TOKEN && at > 0 && content.data[at - 1] == '<';
        config_reject(
            &place, "bad XML: %s%s", XML_ErrorString(code),
            follows_less_than ? "; write < in a value as &lt;, or a threshold as p99:max=5ms" : "");
    }
    XML_ParserFree(reader.parser);
    buffer_free(&reader.text);
}
