#include "client/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

static const char DIGITS[] = "0123456789";

static bool is_ipv6(Bytes text)
{
    Bytes without_zone = text_split(&text, '%');
    char copy[INET6_ADDRSTRLEN] = "";
    return without_zone.size < sizeof copy &&
           inet_pton(AF_INET6, memcpy(copy, without_zone.data, without_zone.size),
                     &(struct in6_addr){0}) == 1;
}

static bool is_host(const char *host)
{
    for (const char *at = host; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(".-_:%", *at))
            return false;
    return host[0] != '\0' && strlen(host) < NI_MAXHOST &&
           (!strchr(host, ':') || is_ipv6(bytes_of(host)));
}

/* As in zoo.cfg: host:2888:3888, perhaps with server.1= before it, or a role or ;2181 after it. */
static bool is_server_line(const char *text)
{
    const char *bracket = strchr(text, ']'), *colon = strchr(bracket ? bracket : text, ':');
    size_t digits = colon ? strspn(colon + 1, DIGITS) : 0;
    if (!digits || colon[1 + digits] != ':' || is_ipv6(bytes_of(text)))
        return false;
    const char *second = colon + 2 + digits, *after = second + strspn(second, DIGITS);
    return after > second && (*after == '\0' || *after == ';' ||
                              bytes_start_with(bytes_of(after), bytes_of(":participant")) ||
                              bytes_start_with(bytes_of(after), bytes_of(":observer")));
}

/* ::1:2181 is an address, but is seldom meant as one. */
static void warn_if_port_joined_ipv6(const ConfigNode *node, const char *host)
{
    const char *last = strrchr(host, ':') + 1;
    Bytes front = {(const uint8_t *)host, (size_t)(last - 1 - host)};
    if (strlen(last) == 4 && strspn(last, DIGITS) == 4 && is_ipv6(front))
        config_warn(node, "%s is read as an IPv6 address; if %s is its port, write [%.*s]:%s", host,
                    last, BYTES_SHOWN(front), last);
}

bool address_parse(const ConfigNode *node, Bytes text, Address *address)
{
    static const char SCHEME[] = "secure://";
    char *host = arena_copy(&node->config->arena, text);
    bool secure = strncasecmp(host, SCHEME, strlen(SCHEME)) == 0;
    host += secure ? strlen(SCHEME) : 0;
    if (is_server_line(host))
        return config_reject(
            node,
            "'%.*s' has the form of a server.N line, whose two ports are for the "
            "members themselves; give host:port with the client port, such as 2181",
            BYTES_SHOWN(text));

    char *port = strchr(host, ':');
    char *bracket = host[0] == '[' ? strchr(host, ']') : NULL;
    if (bracket && (bracket[1] == ':' || bracket[1] == '\0')) {
        host++;
        *bracket = '\0';
        port = bracket[1] ? bracket + 1 : NULL;
    } else if (port && strchr(port + 1, ':')) {
        port = NULL;
        warn_if_port_joined_ipv6(node, host);
    }
    if (port)
        *port++ = '\0';

    uint64_t number = 0;
    if (!is_host(host) ||
        (port && (!text_to_unsigned(port, &number) || number < 1 || number > UINT16_MAX)))
        return config_reject(
            node, "expected host:port or [IPv6]:port with a port from 1 to 65535, got '%.*s'",
            BYTES_SHOWN(text));
    *address = (Address){host, (uint16_t)number, secure};
    return true;
}

const char *address_label(Arena *arena, const char *host, uint16_t port)
{
    char label[NI_MAXHOST + 16];
    snprintf(label, sizeof label, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
    return arena_copy(arena, bytes_of(label));
}

/* Only an address of this machine can be bound. That sends nothing. */
static bool can_bind(const char *host)
{
    struct addrinfo *address, wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    if (getaddrinfo(host, NULL, &wanted, &address))
        return false;
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_bound = fd >= 0 && bind(fd, address->ai_addr, address->ai_addrlen) == 0;
    if (fd >= 0)
        close(fd);
    freeaddrinfo(address);
    return is_bound;
}

bool address_is_this_machine(const char *host)
{
    char own_name[HOST_NAME_MAX + 1] = "";
    gethostname(own_name, sizeof own_name);
    return strcasecmp(host, "localhost") == 0 || strcasecmp(host, own_name) == 0 || can_bind(host);
}
