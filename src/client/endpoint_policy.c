#include "client/endpoint_policy.h"

#include <strings.h>

#include "base/path.h"
#include "base/text.h"
#include "config/lookup.h"
#include "protocol/chroot.h"

void endpoint_policy_read(ConfigNode *section, EndpointList *list)
{
    list->allows_down |= config_boolean(config_child(section, "allow_down"), false);
    ConfigNode *reconnect = config_child(section, "reconnect");
    const char *where = config_string(reconnect, "any");
    if (strcasecmp(where, "same") == 0)
        list->pins_sessions = true;
    else if (strcasecmp(where, "any") != 0)
        config_reject(reconnect, "expected 'any' or 'same', got '%.60s'", where);
}

static const char *chroot_fault(Bytes path)
{
    if (path.data[0] != '/')
        return "it must start with a slash";
    if (path.size > MAX_CHROOT_BYTES)
        return "it is longer than the limit of 512 bytes";
    if (path_is_system(path))
        return "that part of the tree is the server's own";
    return path.data[path.size - 1] == '/' ? "it must not have an empty part"
                                           : path_fault(bytes_after(path, 1));
}

void endpoint_policy_take_chroot(ConfigNode *node, Bytes path, EndpointList *list)
{
    if (path.size && path.data[path.size - 1] == '/')
        path.size--;
    if (path.size == 0)
        return;
    if (chroot_fault(path))
        config_reject(node, "'%.*s' cannot be a chroot: %s", BYTES_SHOWN(path), chroot_fault(path));
    else if (list->chroot.size && !bytes_equal(path, list->chroot))
        config_reject(node,
                      "a run has one chroot for all its hosts, but both %.*s and %.*s are given",
                      BYTES_SHOWN(list->chroot), BYTES_SHOWN(path));
    else
        list->chroot = (Bytes){(const uint8_t *)arena_copy(&node->config->arena, path), path.size};
}

Bytes endpoint_policy_split_chroot(Bytes *host)
{
    const uint8_t *scheme_end = memmem(host->data, host->size, "://", 3);
    Bytes rest = scheme_end ? bytes_after(*host, (size_t)(scheme_end + 3 - host->data)) : *host;
    const uint8_t *slash = memchr(rest.data, '/', rest.size);
    Bytes chroot = bytes_after(*host, slash ? (size_t)(slash - host->data) : host->size);
    host->size -= chroot.size;
    return chroot;
}

/* Inside an unknown section, such as one of ClickHouse's own, `root` may mean anything. */
static bool is_stray_chroot(const ConfigNode *node)
{
    if (node->used || node->referenced || node->text.size == 0)
        return false;
    Spelling spelling = {.typed = node->name};
    spelling_consider(&spelling, "chroot");
    bool is_among_settings = node->parent->used || !node->parent->parent;
    return is_among_settings ? spelling.nearest != NULL : config_name_is(node, "chroot");
}

void endpoint_policy_refuse_stray_chroot(const ConfigNode *node)
{
    if (config_attribute(node, "chroot"))
        config_reject(node, "an attribute cannot give 'chroot'; write it as an element");
    CONFIG_EACH_CHILD (child, node) {
        if (is_stray_chroot(child))
            config_reject(child, "this is not read as a chroot, so the run would work outside it; "
                                 "write 'connections.chroot', or 'root' in a 'zookeeper' block");
        endpoint_policy_refuse_stray_chroot(child);
    }
}
