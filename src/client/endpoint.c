#include "client/endpoint.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "client/tls.h"
#include "config/lookup.h"

enum { DEFAULT_PORT = 9181, DEFAULT_SECURE_PORT = 9281 };

static const Endpoint BUILT_IN_DEFAULTS = {.sessions = 1,
                                           .session_timeout_ms = 30000,
                                           .operation_timeout_ms = 10000,
                                           .connection_timeout_ms = 1000};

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

void endpoints_override(Config *config, const char *hosts)
{
    CONFIG_EACH_CHILD (section, config->root)
        if (config_name_is(section, "connections"))
            config_remove_children(section, is_endpoint_key);
    ConfigNode *section = config_find(config->root, "connections");
    if (!section) {
        section = config_new_node(config->root, bytes_of("connections"), "--hosts", 0);
        config_append(config->root, section);
    }
    ConfigNode *host = config_new_node(section, bytes_of("host"), "--hosts", 0);
    config_set_text(host, bytes_of(hosts));
    config_append(section, host);
}

static int32_t read_timeout_ms(ConfigNode *node, const char *key, int32_t fallback_ms)
{
    return (int32_t)config_unsigned(config_child(node, key), (uint64_t)fallback_ms, 1, INT32_MAX);
}

/* An empty one switches a default off. No message may quote it. */
static const char *read_identity(ConfigNode *node, const char *fallback)
{
    if (!node)
        return fallback;
    node->secret = true;
    const char *identity = config_string(node, "");
    if (identity[0] && !strchr(identity, ':'))
        config_reject(node, "expected user:password");
    return identity[0] ? identity : NULL;
}

static Endpoint read_settings(ConfigNode *node, Endpoint settings)
{
    settings.sessions =
        config_unsigned(config_child(node, "sessions"), settings.sessions, 1, MAX_SESSIONS);
    settings.session_timeout_ms =
        read_timeout_ms(node, "session_timeout_ms", settings.session_timeout_ms);
    settings.operation_timeout_ms =
        read_timeout_ms(node, "operation_timeout_ms", settings.operation_timeout_ms);
    settings.connection_timeout_ms =
        read_timeout_ms(node, "connection_timeout_ms", settings.connection_timeout_ms);
    settings.secure = config_boolean(config_child(node, "secure"), settings.secure);
    settings.mode.compression =
        config_boolean(config_child(node, "use_compression"), settings.mode.compression);
    settings.mode.xid64 = config_boolean(config_child(node, "use_xid_64"), settings.mode.xid64);
    settings.identity = read_identity(config_child(node, "identity"), settings.identity);
    return settings;
}

static bool is_host_name(const char *host)
{
    for (const char *at = host; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(".-_:%", *at))
            return false;
    return host[0] != '\0' && strlen(host) < NI_MAXHOST;
}

/* Takes host, host:port, a bare IPv6 address, [IPv6] or [IPv6]:port, each also after secure://. */
static void parse_address(ConfigNode *node, Bytes address, Endpoint *endpoint)
{
    static const char SCHEME[] = "secure://";
    Arena *arena = &node->config->arena;
    char *host = arena_copy(arena, address);
    if (strncasecmp(host, SCHEME, strlen(SCHEME)) == 0) {
        host += strlen(SCHEME);
        endpoint->secure = true;
    }
    char *port = strchr(host, ':');
    char *bracket = host[0] == '[' ? strchr(host, ']') : NULL;
    if (bracket && (bracket[1] == ':' || bracket[1] == '\0')) {
        host++;
        *bracket = '\0';
        port = bracket[1] ? bracket + 1 : NULL;
    } else if (port && strchr(port + 1, ':')) {
        port = NULL;
    }
    if (port)
        *port++ = '\0';

    uint64_t number = endpoint->secure ? DEFAULT_SECURE_PORT : DEFAULT_PORT;
    if (!is_host_name(host) || (port && !text_to_unsigned(port, &number)) || number < 1 ||
        number > UINT16_MAX) {
        /* What stands before an '@' may be a password. */
        if (memchr(address.data, '@', address.size))
            config_reject(node, "a host cannot hold a user name; use the setting 'identity'");
        else
            config_reject(
                node, "expected host:port or [IPv6]:port with a port from 1 to 65535, got '%.*s'",
                BYTES_SHOWN(address));
        return;
    }
    char label[NI_MAXHOST + 16];
    snprintf(label, sizeof label, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, (unsigned)number);
    endpoint->label = arena_copy(arena, bytes_of(label));
    endpoint->host = host;
    endpoint->port = (uint16_t)number;
}

static bool is_same_endpoint(const Endpoint *a, const Endpoint *b)
{
    return a->port == b->port && a->secure == b->secure &&
           a->mode.compression == b->mode.compression && a->mode.xid64 == b->mode.xid64 &&
           strcmp(a->identity ? a->identity : "", b->identity ? b->identity : "") == 0 &&
           strcmp(a->host, b->host) == 0 && a->session_timeout_ms == b->session_timeout_ms &&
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
    name_modes(&list->items[list->count++]);
}

static void read_hosts(ConfigNode *node, const Endpoint *settings, EndpointList *list)
{
    Bytes rest = bytes_of(config_string(node, ""));
    do {
        Endpoint endpoint = *settings;
        parse_address(node, text_trim(text_split(&rest, ',')), &endpoint);
        if (endpoint.host)
            add_endpoint(node, &endpoint, list);
    } while (rest.size && !node->config->failed);
}

static void read_connection(ConfigNode *node, const Endpoint *defaults, EndpointList *list)
{
    config_expect_section(node);
    Endpoint settings = read_settings(node, *defaults);
    config_required(node, "host");
    CONFIG_EACH_NAMED (host, node, "host")
        read_hosts(host, &settings, list);
}

static void read_section(ConfigNode *section, const Endpoint *common, EndpointList *list)
{
    Endpoint defaults = read_settings(section, *common);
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

/* A YAML sequence makes several sections. One that names no endpoint holds defaults for all. */
void endpoints_read(Config *config, EndpointList *list)
{
    Endpoint common = BUILT_IN_DEFAULTS;
    common.dialect_without_flags = dialect_of_zookeeper();
    common.mode.tracing = config_boolean(config_child(config->root, "enable_tracing"), false);
    CONFIG_EACH_NAMED (section, config->root, "connections") {
        config_expect_section(section);
        if (!has_endpoints(section))
            common = read_settings(section, common);
    }
    CONFIG_EACH_NAMED (section, config->root, "connections")
        read_section(section, &common, list);

    bool any_secure = false;
    for (size_t i = 0; i < list->count; i++)
        any_secure |= list->items[i].secure;
    list->tls = tls_context_read(config, any_secure);
    for (size_t i = 0; i < list->count; i++)
        list->items[i].tls = list->items[i].secure ? list->tls : NULL;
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

void endpoints_free(EndpointList *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].addresses)
            freeaddrinfo(list->items[i].addresses);
    free(list->items);
    SSL_CTX_free(list->tls);
    *list = (EndpointList){0};
}

bool endpoints_resolve(EndpointList *list, Error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        Endpoint *endpoint = &list->items[i];
        char port[8];
        snprintf(port, sizeof port, "%u", endpoint->port);
        struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
        int code = getaddrinfo(endpoint->host, port, &wanted, &endpoint->addresses);
        if (code)
            return error_set(error, "cannot resolve the host of %s: %s", endpoint->label,
                             gai_strerror(code));
    }
    return true;
}
