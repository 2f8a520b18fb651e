#include "support/configs.h"

#include "config/load.h"

static void release_config(void *config)
{
    config_destroy(config);
}

Config *load_file(const char *path, const char *content)
{
    write_file(path, content);
    return unit_defer(release_config, config_load(path));
}

Config *load_yaml(const char *content)
{
    return load_file("main.yaml", content);
}

Config *load_xml(const char *content)
{
    return load_file("main.xml", formatted("<clickhouse>%s</clickhouse>", content));
}

static void outline_children(const ConfigNode *parent, Buffer *out)
{
    CONFIG_EACH_CHILD (node, parent) {
        buffer_printf(out, "%s%s", node == parent->first_child ? "" : " ", node->name);
        for (const ConfigAttribute *each = node->attributes; each; each = each->next)
            buffer_printf(out, "[%s=%s]", each->name, each->value);
        if (node->text.size)
            buffer_printf(out, "=%s", spelt(node->text));
        if (node->first_child) {
            buffer_put_u8(out, '{');
            outline_children(node, out);
            buffer_put_u8(out, '}');
        }
    }
}

const char *outline(const Config *config)
{
    if (config->failed)
        return config->error.text;
    Buffer *out = new_buffer();
    outline_children(config->root, out);
    return buffer_text(out);
}
