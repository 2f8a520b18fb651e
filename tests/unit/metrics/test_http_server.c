#include <arpa/inet.h>
#include <dirent.h>
#include <signal.h>
#include <unistd.h>

#include "metrics/http_server.h"
#include "metrics/listen_address.h"
#include "support/unit.h"

enum { MORE_THAN_SOCKETS_BUFFER_BYTES = 16 << 20 };

/* Each page consists of one letter, the next after that of the page before. */
static bool render(void *context, Buffer *page)
{
    char *letter = context;
    memset(buffer_extend(page, MORE_THAN_SOCKETS_BUFFER_BYTES), (*letter)++,
           MORE_THAN_SOCKETS_BUFFER_BYTES);
    return true;
}

/* With port 0, it puts the one that it got into the address. */
static HttpServer *start(ListenAddress *address, char *letter)
{
    signal(SIGPIPE, SIG_IGN);
    Error error;
    int fd = listen_address_open(address, 1, &error);
    if (fd < 0)
        fail_msg("%s", error.text);
    struct sockaddr_in bound = {0};
    assert_int_equal(getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}), 0);
    address->port = ntohs(bound.sin_port);
    return http_server_start(fd, (PageSource){"text/plain", render, letter}, &error);
}

/* Returns once the reply has begun. */
static int ask(const ListenAddress *address)
{
    static const char REQUEST[] = "GET /metrics HTTP/1.1\r\n\r\n";
    struct sockaddr_in server = {AF_INET, htons(address->port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&server, sizeof server), 0);
    assert_int_equal(write(fd, REQUEST, strlen(REQUEST)), strlen(REQUEST));
    assert_int_equal(recv(fd, &(char){0}, 1, MSG_PEEK), 1);
    return fd;
}

static void assert_page_of(int fd, char letter)
{
    Buffer reply = {0};
    for (ssize_t got; (got = read(fd, buffer_reserve(&reply, 1 << 16), 1 << 16)) > 0;)
        reply.size += (size_t)got;
    close(fd);
    const char *body = strstr(buffer_text(&reply), "\r\n\r\n") + 4;
    assert_int_equal(strspn(body, (char[]){letter, '\0'}), MORE_THAN_SOCKETS_BUFFER_BYTES);
    buffer_free(&reply);
}

static size_t count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

TEST(a_slow_reader_keeps_its_page_while_others_get_later_ones)
{
    ListenAddress address = {.host = "127.0.0.1"};
    char letter = 'a';
    HttpServer *server = start(&address, &letter);
    int slow = ask(&address);
    assert_page_of(ask(&address), 'b');
    assert_page_of(slow, 'a');
    http_server_stop(server);
}

TEST(it_stops_in_the_middle_of_a_reply_and_starts_again_on_the_same_port)
{
    ListenAddress address = {.host = "127.0.0.1"};
    size_t before = count_descriptors();
    for (int round = 0; round < 5; round++) {
        char letter = 'a';
        HttpServer *server = start(&address, &letter);
        assert_page_of(ask(&address), 'a');
        int unread = ask(&address);
        http_server_stop(server);
        assert_int_equal(count_descriptors(), before + 1);
        close(unread);
    }
}
