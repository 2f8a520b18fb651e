#include "client/four_letter.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/link.h"

enum { MAX_ANSWER_BYTES = 64 << 10 };
#define MAX_WAIT_NS (3 * NS_PER_SECOND)

typedef struct {
    Link link;
    Bytes unsent;
    Buffer answer;
} Question;

static void send_word(void *owner)
{
    Question *question = owner;
    question->unsent = bytes_after(question->unsent, link_write(&question->link, question->unsent));
}

static void on_bytes(void *owner, Bytes received)
{
    Question *question = owner;
    buffer_append(&question->answer, received);
    if (question->answer.size > MAX_ANSWER_BYTES)
        link_close(&question->link);
}

static void on_closed(void *owner, const char *reason)
{
    (void)owner, (void)reason;
}

/* Such as "Zookeeper version: 3.8.0-11--1, built on ..." or "ClickHouse Keeper version: v25.3.1".
 */
static void read_first_line(Endpoint *endpoint, Bytes answer)
{
    Bytes line = text_split(&answer, '\n'), key = text_split(&line, ':');
    bool is_keeper = bytes_equal(key, bytes_of("ClickHouse Keeper version"));
    if (!is_keeper && !bytes_equal(key, bytes_of("Zookeeper version")))
        return;
    Bytes version = text_trim(text_split(&line, ','));
    snprintf(endpoint->server_version, sizeof endpoint->server_version, "%.*s",
             BYTES_SHOWN(version));
    endpoint->dialect_without_flags = is_keeper
                                          ? (Dialect){.is_keeper = true}
                                          : dialect_of_zookeeper_version(endpoint->server_version);
}

void four_letter_identify(EndpointList *endpoints, IoLoop *loop)
{
    static const LinkHandler HANDLER = {send_word, on_bytes, send_word, on_closed};
    Question *questions = memory_zeroed(endpoints->count, sizeof *questions);
    int64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < endpoints->count; i++) {
        questions[i].unsent = bytes_of("srvr");
        link_init(&questions[i].link, loop, &endpoints->items[i], &HANDLER, &questions[i]);
        link_open(&questions[i].link, &(Error){""});
    }
    for (size_t i = 0; i < endpoints->count; i++) {
        int64_t wait_ns =
            clock_earlier(MAX_WAIT_NS, endpoints->items[i].connection_timeout_ms * NS_PER_MS);
        while (questions[i].link.state != LINK_CLOSED && clock_now_ns() - start_ns < wait_ns &&
               !interrupt_received())
            io_loop_turn(loop);
        link_close(&questions[i].link);
        read_first_line(&endpoints->items[i], buffer_bytes(&questions[i].answer));
        buffer_free(&questions[i].answer);
    }
    free(questions);
}
