#include "client/four_letter.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"

enum { MAX_ANSWER_BYTES = 1 << 20 };
#define MAX_WAIT_NS (3 * NS_PER_SECOND)

static void send_word(void *owner)
{
    FourLetterCommand *command = owner;
    command->unsent = bytes_after(command->unsent, link_write(&command->link, command->unsent));
}

static void on_bytes(void *owner, Bytes received)
{
    FourLetterCommand *command = owner;
    buffer_append(&command->answer, received);
    if (command->answer.size > MAX_ANSWER_BYTES)
        link_close(&command->link);
}

static void on_closed(void *owner, const char *reason)
{
    (void)owner, (void)reason;
}

void four_letter_send(FourLetterCommand *command, IoLoop *loop, const Endpoint *endpoint,
                      const char *word)
{
    static const LinkHandler HANDLER = {send_word, NULL, on_bytes, send_word, on_closed};
    *command = (FourLetterCommand){.unsent = bytes_of(word)};
    link_init(&command->link, loop, endpoint, &HANDLER, command);
    link_open(&command->link, &(Error){""});
}

void four_letter_free(FourLetterCommand *command)
{
    link_close(&command->link);
    buffer_free(&command->answer);
}

/* Such as "Zookeeper version: 3.8.0, built on ..." or "ClickHouse Keeper version: v25.3.1". */
static void read_first_line(Endpoint *endpoint, Bytes answer)
{
    static const struct {
        const char *key;
        ServerKind kind;
    } SERVERS[] = {{"Zookeeper version", SERVER_ZOOKEEPER},
                   {"ClickHouse Keeper version", SERVER_CLICKHOUSE_KEEPER},
                   {"RaftKeeper version", SERVER_RAFTKEEPER}};
    Bytes line = text_split(&answer, '\n'), key = text_split(&line, ':');
    Bytes version = text_trim(text_split(&line, ',')), repeated_name = bytes_of("RaftKeeper ");
    if (bytes_start_with(version, repeated_name))
        version = bytes_after(version, repeated_name.size);
    endpoint->dialect_without_flags = (Dialect){0};
    for (size_t i = 0; i < COUNT_OF(SERVERS); i++) {
        if (!bytes_equal(key, bytes_of(SERVERS[i].key)))
            continue;
        snprintf(endpoint->server_version, sizeof endpoint->server_version, "%.*s",
                 BYTES_SHOWN(version));
        endpoint->dialect_without_flags =
            dialect_of_server(SERVERS[i].kind, endpoint->server_version);
    }
}

void four_letter_identify(EndpointList *endpoints, IoLoop *loop)
{
    FourLetterCommand *commands = memory_zeroed(endpoints->count, sizeof *commands);
    int64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < endpoints->count; i++)
        four_letter_send(&commands[i], loop, &endpoints->items[i], "srvr");
    for (size_t i = 0; i < endpoints->count; i++) {
        int64_t wait_ns =
            clock_earlier(MAX_WAIT_NS, endpoints->items[i].connection_timeout_ms * NS_PER_MS);
        while (!four_letter_is_done(&commands[i]) && clock_now_ns() - start_ns < wait_ns &&
               !interrupt_received())
            io_loop_turn(loop);

        read_first_line(&endpoints->items[i], buffer_bytes(&commands[i].answer));
        four_letter_free(&commands[i]);
    }
    free(commands);
}
