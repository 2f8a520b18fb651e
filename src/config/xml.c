/* XML to the tree. The root element may have any name. */
#include <expat.h>

#include "base/memory.h"
#include "base/text.h"
#include "config/syntax.h"

typedef struct {
    XML_Parser parser;
    ConfigNode *root;
    ConfigNode *open;        /* the innermost element not yet closed */
    Buffer text;             /* since the last tag */
    uint32_t zookeeper_line; /* if that is the root's name; else 0 */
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
    } else if (text_is_word(bytes_of(name), "zookeeper")) {
        reader->zookeeper_line = current_line(reader);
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

/* A file may be just the block from a ClickHouse server's config, with no root around it. */
static void restore_zookeeper_block(ConfigNode *root, uint32_t line)
{
    ConfigNode content = *root;
    root->first_child = root->last_child = NULL;
    root->attributes = NULL;
    ConfigNode *block = config_new_node(root, bytes_of("zookeeper"), root->origin, line);
    config_append(root, block);
    config_copy_content(block, &content);
}

static const char *advise_on_syntax(enum XML_Error code, Bytes content, XML_Index at)
{
    if (code == XML_ERROR_JUNK_AFTER_DOC_ELEMENT)
        return "; put all sections inside one root element, such as <clickhouse>";
    if (code == XML_ERROR_INVALID_TOKEN && at > 0 && content.data[at - 1] == '<')
        return "; write < in a value as &lt;, or a threshold as p99:max=5ms";
    return "";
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
        config_reject(&place, "bad XML: %s%s", XML_ErrorString(code),
                      advise_on_syntax(code, content, XML_GetCurrentByteIndex(reader.parser)));
    } else if (reader.zookeeper_line && config_find(root, "node")) {
        restore_zookeeper_block(root, reader.zookeeper_line);
    }
    XML_ParserFree(reader.parser);
    buffer_free(&reader.text);
}
