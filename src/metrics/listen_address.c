#include "metrics/listen_address.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

enum {
    BACKLOG = 128,
    /* Two processes that listen on a port in the same instant can both be refused. */
    PASSES_OVER_PORTS = 2,
};

static bool is_numeric_ipv6(const char *host)
{
    struct addrinfo wanted = {.ai_family = AF_INET6, .ai_flags = AI_NUMERICHOST}, *found;
    if (getaddrinfo(host, NULL, &wanted, &found))
        return false;
    freeaddrinfo(found);
    return true;
}

static bool is_name_or_ipv4(const char *host)
{
    for (const char *at = host; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(".-_", *at))
            return false;
    return host[0] != '\0';
}

static bool take_host(Bytes text, ListenAddress *address)
{
    bool has_brackets = text.size >= 2 && text.data[0] == '[' && text.data[text.size - 1] == ']';
    if (has_brackets)
        text = (Bytes){text.data + 1, text.size - 2};
    if (text.size >= sizeof address->host)
        return false;
    snprintf(address->host, sizeof address->host, "%.*s", (int)text.size, text.data);
    return has_brackets ? is_numeric_ipv6(address->host) : is_name_or_ipv4(address->host);
}

bool listen_address_parse(const char *text, ListenAddress *address, Error *error)
{
    *address = (ListenAddress){.host = "127.0.0.1"};
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (!text_to_unsigned(colon ? colon + 1 : text, &port) || port < 1 || port > UINT16_MAX ||
        (colon && !take_host((Bytes){(const uint8_t *)text, (size_t)(colon - text)}, address)))
        return error_set(error,
                         "expected PORT, HOST:PORT or [IPv6]:PORT with a port from 1 to 65535, got "
                         "'%.100s'%s",
                         text, colon == text ? "; the host for all interfaces is 0.0.0.0" : "");
    address->port = (uint16_t)port;
    return true;
}

/* -1 with errno on failure. */
static int listen_on(const struct addrinfo *place, uint16_t port)
{
    if (place->ai_family == AF_INET6)
        ((struct sockaddr_in6 *)place->ai_addr)->sin6_port = htons(port);
    else
        ((struct sockaddr_in *)place->ai_addr)->sin_port = htons(port);
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    /* The connections of the run before may still be in TIME_WAIT. */
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int listen_on_first_free(const struct addrinfo *place, uint16_t *port, uint16_t last_port)
{
    for (int pass = 0; pass < PASSES_OVER_PORTS; pass++) {
        for (unsigned tried = *port; tried <= last_port; tried++) {
            int fd = listen_on(place, (uint16_t)tried);
            if (fd >= 0)
                *port = (uint16_t)tried;
            if (fd >= 0 || errno != EADDRINUSE)
                return fd;
        }
    }
    return -1;
}

/* localhost may give ::1 first, even where IPv6 is off. */
static const struct addrinfo *prefer_ipv4(const struct addrinfo *found)
{
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    return chosen->ai_family == AF_INET ? chosen : found;
}

int listen_address_open(ListenAddress *address, size_t port_count, Error *error)
{
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *found;
    int code = getaddrinfo(address->host, NULL, &wanted, &found);
    if (code) {
        error_set(error, "cannot resolve %s: %s", address->host, gai_strerror(code));
        return -1;
    }
    const struct addrinfo *place = prefer_ipv4(found);
    size_t end_port = address->port + port_count - 1;
    uint16_t last_port = end_port < UINT16_MAX ? (uint16_t)end_port : UINT16_MAX;
    int fd = listen_on_first_free(place, &address->port, last_port), cause = errno;
    if (fd >= 0)
        getnameinfo(place->ai_addr, place->ai_addrlen, address->host, sizeof address->host, NULL, 0,
                    NI_NUMERICHOST);
    else if (cause == EADDRINUSE && last_port > address->port)
        error_set(error, "cannot listen on %s: all ports from there to %u are in use",
                  listen_address_text(address).text, last_port);
    else
        error_set(error, "cannot listen on %s: %s", listen_address_text(address).text,
                  strerror(cause));
    freeaddrinfo(found);
    return fd;
}

ListenAddressText listen_address_text(const ListenAddress *address)
{
    ListenAddressText out;
    snprintf(out.text, sizeof out.text, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return out;
}
