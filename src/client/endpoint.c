#include "client/endpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "client/address.h"
#include "client/endpoint_policy.h"
#include "client/tls.h"
#include "config/lookup.h"

enum { KEEPER_PORT = 9181, KEEPER_SECURE_PORT = 9281, ZOOKEEPER_PORT = 2181 };

enum {
    DEFAULT_SESSION_TIMEOUT_MS = 30000,
    DEFAULT_OPERATION_TIMEOUT_MS = 10000,
    DEFAULT_CONNECTION_TIMEOUT_MS = 1000
};

const ConfigDefault ENDPOINT_DEFAULTS[] = {
    {"session_timeout_ms", .number = DEFAULT_SESSION_TIMEOUT_MS},
    {"operation_timeout_ms", .number = DEFAULT_OPERATION_TIMEOUT_MS},
    {"connection_timeout_ms", .number = DEFAULT_CONNECTION_TIMEOUT_MS},
    {0}};

static const Endpoint DEFAULT_ENDPOINT = {.sessions = 1,
                                          .session_timeout_ms = DEFAULT_SESSION_TIMEOUT_MS,
                                          .operation_timeout_ms = DEFAULT_OPERATION_TIMEOUT_MS,
                                          .connection_timeout_ms = DEFAULT_CONNECTION_TIMEOUT_MS};

static bool is_endpoint_key(const ConfigNode *node)
{
    return config_name_starts_with(node, "host") ||
           (config_name_starts_with(node, "connection") &&
            !config_name_starts_with(node, "connection_timeout"));
}

static bool has_endpoints(const ConfigNode *section)
{
    CONFIG_EACH_CHILD (child, section)
        if (is_endpoint_key(child))
            return true;
    return false;
}

static bool is_chroot_key(const ConfigNode *node)
{
    return config_name_is(node, "chroot");
}

static bool gives_chroot(const ConfigNode *node)
{
    Bytes text = node->text;
    if ((is_chroot_key(node) || is_endpoint_key(node)) && text.size &&
        endpoint_policy_split_chroot(&text).size > 1)
        return true;
    CONFIG_EACH_CHILD (child, node)
        if (gives_chroot(child))
            return true;
    return false;
}

/* Passing over a chroot in silence would send the load outside it. */
static void refuse_dropped_chroot(const ConfigNode *section, const char *flag)
{
    CONFIG_EACH_CHILD (child, section)
        if (is_endpoint_key(child) && gives_chroot(child))
            config_reject(child,
                          "%s replaces this host, and would drop its chroot; end %s "
                          "with a chroot, or with a lone slash for none",
                          flag, flag);
}

static void expand_addresses(ConfigNode *node)
{
    if (!node->first_child &&
        (is_chroot_key(node) || is_endpoint_key(node) || config_name_is(node, "root")))
        config_bytes(node);
    CONFIG_EACH_CHILD (child, node)
        expand_addresses(child);
}

/* It expands ${...} in a copy, because a later flag may still change what that refers to. */
bool endpoints_name_chroot(const Config *config)
{
    Config *copy = config_duplicate(config);
    bool is_named = false;
    CONFIG_EACH_CHILD (section, copy->root) {
        bool is_block = config_name_is(section, "zookeeper");
        if (!is_block && !config_name_is(section, "connections"))
            continue;
        expand_addresses(section);
        const ConfigNode *root = is_block ? config_find(section, "root") : NULL;
        is_named |= gives_chroot(section) || (root && root->text.size > 1);
    }
    config_destroy(copy);
    return is_named;
}

static ConfigNode *append_key(ConfigNode *parent, const char *name, const char *value,
                              const char *flag)
{
    ConfigNode *node = config_new_node(parent, bytes_of(name), flag, 0);
    config_set_text(node, bytes_of(value));
    config_append(parent, node);
    return node;
}

static ConfigNode *first_section(Config *config, const char *flag)
{
    ConfigNode *section = config_find(config->root, "connections");
    return section ? section : append_key(config->root, "connections", "", flag);
}

ConfigNode *endpoints_override(Config *config, const char *hosts, const char *flag)
{
    bool has_chroot = false;
    for (Bytes rest = bytes_of(hosts); rest.size;) {
        Bytes host = text_split(&rest, ',');
        has_chroot |= endpoint_policy_split_chroot(&host).size > 0;
    }
    CONFIG_EACH_CHILD (section, config->root) {
        if (!config_name_is(section, "connections"))
            continue;
        if (has_chroot)
            config_remove_children(section, is_chroot_key);
        else
            refuse_dropped_chroot(section, flag);
        config_remove_children(section, is_endpoint_key);
    }
    return append_key(first_section(config, flag), "host", hosts, flag);
}

static bool is_sessions_key(const ConfigNode *node)
{
    return config_name_is(node, "sessions");
}

static void remove_sessions(ConfigNode *node)
{
    config_remove_children(node, is_sessions_key);
    CONFIG_EACH_CHILD (child, node)
        remove_sessions(child);
}

/* Without endpoints of its own, the first section holds the defaults of a <zookeeper> block too. */
ConfigNode *endpoints_override_sessions(Config *config, const char *count, const char *flag)
{
    ConfigNode *node = NULL;
    first_section(config, flag);
    CONFIG_EACH_CHILD (section, config->root) {
        if (config_name_is(section, "connections") || config_name_is(section, "zookeeper"))
            remove_sessions(section);
        if (config_name_is(section, "connections"))
            node = append_key(section, "sessions", count, flag);
    }
    return node;
}

static int32_t read_timeout_ms(ConfigNode *node, const char *key, int32_t fallback_ms)
{
    return (int32_t)config_whole(config_child(node, key), QUANTITY_MILLISECONDS,
                                 (uint64_t)fallback_ms, 1, INT32_MAX);
}

/* An empty one switches a default off. */
static const char *read_identity(ConfigNode *node, const char *fallback)
{
    if (!node)
        return fallback;
    const char *identity = config_string(node, "");
    if (identity[0] && !strchr(identity, ':'))
        config_reject(node, "expected user:password");
    return identity[0] ? identity : NULL;
}

static Endpoint read_settings(ConfigNode *node, Endpoint settings, EndpointList *list)
{
    ConfigNode *sessions = config_child(node, "sessions");
    list->has_given_sessions |= sessions != NULL;
    settings.sessions = config_unsigned(sessions, settings.sessions, 1, MAX_SESSIONS);
    settings.session_timeout_ms =
        read_timeout_ms(node, "session_timeout_ms", settings.session_timeout_ms);
    settings.operation_timeout_ms =
        read_timeout_ms(node, "operation_timeout_ms", settings.operation_timeout_ms);
    settings.connection_timeout_ms =
        read_timeout_ms(node, "connection_timeout_ms", settings.connection_timeout_ms);
    settings.port =
        (uint16_t)config_unsigned(config_child(node, "port"), settings.port, 1, UINT16_MAX);
    settings.secure = config_boolean(config_child(node, "secure"), settings.secure);
    settings.mode.compression =
        config_boolean(config_child(node, "use_compression"), settings.mode.compression);
    settings.mode.xid64 = config_boolean(config_child(node, "use_xid_64"), settings.mode.xid64);
    settings.identity = read_identity(config_child(node, "identity"), settings.identity);
    settings.sasl = sasl_settings_read(config_section(node, "sasl"), settings.sasl);
    return settings;
}

bool endpoints_share_identity(const Endpoint *a, const Endpoint *b)
{
    return strcmp(a->identity ? a->identity : "", b->identity ? b->identity : "") == 0 &&
           sasl_settings_are_equal(&a->sasl, &b->sasl);
}

static bool is_same_endpoint(const Endpoint *a, const Endpoint *b)
{
    return a->port == b->port && a->secure == b->secure &&
           a->mode.compression == b->mode.compression && a->mode.xid64 == b->mode.xid64 &&
           endpoints_share_identity(a, b) && strcmp(a->host, b->host) == 0 &&
           a->session_timeout_ms == b->session_timeout_ms &&
           a->operation_timeout_ms == b->operation_timeout_ms &&
           a->connection_timeout_ms == b->connection_timeout_ms;
}

static void name_modes(Endpoint *endpoint)
{
    const char **name = endpoint->mode_names;
    if (endpoint->secure)
        *name++ = "tls";
    if (endpoint->identity)
        *name++ = "auth";
    if (endpoint->sasl.mechanism)
        *name++ = "sasl";
    if (endpoint->mode.compression)
        *name++ = "compression";
    if (endpoint->mode.xid64)
        *name++ = "xid64";
    if (endpoint->mode.tracing)
        *name = "tracing";
}

static void add_endpoint(ConfigNode *node, const Endpoint *endpoint, EndpointList *list)
{
    list->total_sessions += endpoint->sessions;
    if (list->total_sessions > MAX_SESSIONS)
        config_reject(node, "the sessions add up to more than the limit of %d", MAX_SESSIONS);
    for (size_t i = 0; i < list->count; i++) {
        if (is_same_endpoint(&list->items[i], endpoint)) {
            list->items[i].sessions += endpoint->sessions;
            return;
        }
    }
    if (list->count == MAX_ENDPOINTS)
        config_reject(node, "there are more endpoints than the limit of %d", MAX_ENDPOINTS);
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count] = *endpoint;
    list->items[list->count].index = list->count;
    name_modes(&list->items[list->count++]);
}

static const ConfigNode *find_second_port(const ConfigNode *parent)
{
    const ConfigNode *port = config_find(parent, "port");
    for (port = port ? port->next : NULL; port && config_search_step(port); port = port->next)
        if (config_name_is(port, "port"))
            return port;
    return NULL;
}

/* A `port` beside a host is meant for it, so it must not be passed over in silence. */
static void check_port_key(const ConfigNode *host, const Address *address, const Endpoint *settings)
{
    const ConfigNode *second = find_second_port(host->parent);
    if (!address->port && config_attribute(host, "port"))
        config_reject(host, "an attribute cannot give the port; write host:port");
    else if (!address->port && second)
        config_reject(second, "it is unclear which port goes with which host; write host:port");
    else if (address->port && address->port != settings->port && host->line &&
             config_find(host->parent, "port"))
        config_warn(host, "the port %u of the host counts, not the key 'port' beside it",
                    address->port);
}

static void read_hosts(ConfigNode *node, const Endpoint *settings, EndpointList *list)
{
    Bytes rest = bytes_of(config_string(node, ""));
    if (memchr(rest.data, '@', rest.size)) { /* what stands before it may be a password */
        config_reject(node, "a host cannot hold a user name; use the setting 'identity'");
        return;
    }
    bool has_chroot = false;
    do {
        Address address;
        Bytes host = text_trim(text_split(&rest, ',')),
              chroot = endpoint_policy_split_chroot(&host);
        endpoint_policy_take_chroot(node, chroot, list);
        has_chroot |= chroot.size > 1;
        if (has_chroot && chroot.size == 0 && rest.size == 0)
            config_reject(node, "the chroot goes after the last host, as in a:2181,b:2181/app");
        if (!address_parse(node, host, &address))
            return;
        check_port_key(node, &address, settings);
        Endpoint endpoint = *settings;
        endpoint.host = address.host;
        endpoint.secure |= address.secure;
        endpoint.port = address.port ? address.port : settings->port;
        if (!endpoint.port)
            endpoint.port = endpoint.secure ? KEEPER_SECURE_PORT : KEEPER_PORT;
        endpoint.label = address_label(&node->config->arena, endpoint.host, endpoint.port);
        add_endpoint(node, &endpoint, list);
    } while (rest.size && !node->config->failed);
}

static void read_chroot(ConfigNode *parent, const char *key, EndpointList *list)
{
    CONFIG_EACH_NAMED (node, parent, key)
        endpoint_policy_take_chroot(node, bytes_of(config_string(node, "")), list);
}

static void read_connection(ConfigNode *node, const Endpoint *defaults, EndpointList *list)
{
    config_expect_section(node);
    read_chroot(node, "chroot", list);
    Endpoint settings = read_settings(node, *defaults, list);
    config_required(node, "host");
    CONFIG_EACH_NAMED (host, node, "host")
        read_hosts(host, &settings, list);
}

static void read_section(ConfigNode *section, const Endpoint *common, EndpointList *list)
{
    Endpoint defaults = read_settings(section, *common, list);
    endpoint_policy_read(section, list);
    read_chroot(section, "chroot", list);
    config_note_known(section, "host");
    config_note_known(section, "connection");
    CONFIG_EACH_CHILD (child, section) {
        if (!is_endpoint_key(child))
            continue;
        child->used = child->by_prefix = true;
        if (config_name_starts_with(child, "host"))
            read_hosts(child, &defaults, list);
        else
            read_connection(child, &defaults, list);
    }
}

/* ---- The <zookeeper> block of ClickHouse's own config ---- */

/* Ignoring one of these would send load as another client, or to another place, than it says. */
static void refuse_unsupported_keys(ConfigNode *block)
{
    CONFIG_EACH_NAMED (password, block, "password")
        if (config_bytes(password).size)
            config_reject(password, "Keeper's handshake password is not supported; for digest "
                                    "authentication, use 'identity'");
    CONFIG_EACH_NAMED (kind, block, "implementation")
        if (strcasecmp(config_string(kind, ""), "zookeeper") != 0)
            config_reject(kind, "only 'zookeeper' is a server that can take load; remove the key");
}

static void warn_of_balancing(ConfigNode *block)
{
    static const char *const KEYS[] = {"zookeeper_load_balancing", "load_balancing",
                                       "prefer_local_availability_zone"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        CONFIG_EACH_NAMED (key, block, KEYS[i])
            config_warn(key, "not used: every node gets sessions and load");
}

static void refuse_settings_as_attributes(const ConfigNode *node)
{
    static const char *const KEYS[] = {"root", "identity", "secure", "port"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (config_attribute(node, KEYS[i]))
            config_reject(node, "an attribute cannot give '%s'; write it as an element", KEYS[i]);
}

static void read_zookeeper_block(ConfigNode *block, const Endpoint *common, EndpointList *list)
{
    config_expect_section(block);
    read_chroot(block, "root", list);
    refuse_unsupported_keys(block);
    refuse_settings_as_attributes(block);
    warn_of_balancing(block);
    Endpoint defaults = read_settings(block, *common, list);
    if (!defaults.port)
        defaults.port = ZOOKEEPER_PORT; /* as ClickHouse reads it, secure or not */
    size_t sessions_before = list->total_sessions;
    CONFIG_EACH_PREFIXED (node, block, "node") {
        read_chroot(node, "root", list);
        refuse_unsupported_keys(node);
        refuse_settings_as_attributes(node);
        read_connection(node, &defaults, list);
    }
    if (list->total_sessions == sessions_before)
        config_warn(block, "not used: its settings are for its own nodes, and it has none");
}

static bool is_zookeeper_block(const ConfigNode *node)
{
    return config_name_is(node, "zookeeper");
}

/* The block often names a live service, so it never adds to hosts that are given elsewhere. */
static void read_zookeeper_blocks(Config *config, const Endpoint *common, EndpointList *list)
{
    const ConfigNode *first = config_find(config->root, "zookeeper");
    if (first && list->count) {
        config_warn(first, "not used, as --hosts or 'connections' names the hosts; that includes "
                           "any root, identity and secure in it");
        config_remove_children(config->root, is_zookeeper_block);
    }
    CONFIG_EACH_NAMED (block, config->root, "zookeeper")
        read_zookeeper_block(block, common, list);
}

/* ---- The list ---- */

/* A YAML sequence makes several sections. One that names no endpoint holds defaults for all. */
void endpoints_read(Config *config, EndpointList *list)
{
    Endpoint common = DEFAULT_ENDPOINT;
    common.dialect_without_flags = dialect_of_zookeeper();
    common.mode.tracing = config_boolean(config_child(config->root, "enable_tracing"), false);
    CONFIG_EACH_NAMED (section, config->root, "connections") {
        config_expect_section(section);
        if (!has_endpoints(section))
            common = read_settings(section, common, list);
    }
    CONFIG_EACH_NAMED (section, config->root, "connections")
        read_section(section, &common, list);
    read_zookeeper_blocks(config, &common, list);

    bool any_secure = false;
    for (size_t i = 0; i < list->count; i++)
        any_secure |= list->items[i].secure;
    list->tls = tls_context_read(config, any_secure);
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].tls = list->items[i].secure ? list->tls : NULL;
        list->items[i].chroot = list->chroot;
    }
}

void endpoints_require_some(Config *config, const EndpointList *list)
{
    if (list->count == 0) {
        ConfigNode *section = config_child(config->root, "connections");
        config_reject(
            section ? section : config->root,
            "No config file or hosts defined; give --hosts, or a 'host' under 'connections'");
    }
}

void endpoints_refuse_stray_chroot(Config *config, const EndpointList *list)
{
    if (list->chroot.size == 0)
        endpoint_policy_refuse_stray_chroot(config->root);
}

void endpoints_spread_sessions(EndpointList *list, size_t session_count)
{
    list->total_sessions = session_count > list->count ? session_count : list->count;
    for (size_t i = 0; i < list->count; i++)
        list->items[i].sessions = (list->total_sessions + list->count - 1 - i) / list->count;
}

void endpoints_describe(const EndpointList *list, Buffer *out)
{
    enum { MAX_NAMED = 5 };
    for (size_t i = 0; i < list->count && i < MAX_NAMED; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", list->items[i].label);
    if (list->count > MAX_NAMED)
        buffer_printf(out, " and %zu more", list->count - MAX_NAMED);
    if (list->chroot.size)
        buffer_printf(out, ", below %.*s", BYTES_SHOWN(list->chroot));
}

void endpoints_free(EndpointList *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].addresses)
            freeaddrinfo(list->items[i].addresses);
    free(list->items);
    SSL_CTX_free(list->tls);
    *list = (EndpointList){0};
}

bool endpoints_share_this_machine(const EndpointList *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (address_is_this_machine(list->items[i].host))
            return true;
    return false;
}

bool endpoint_resolve(Endpoint *endpoint, Error *error)
{
    char port[8];
    snprintf(port, sizeof port, "%u", endpoint->port);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(endpoint->host, port, &wanted, &endpoint->addresses);
    return !code || error_set(error, "cannot resolve the host of %s: %s", endpoint->label,
                              gai_strerror(code));
}
