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

void question_ask(Question *question, IoLoop *loop, const Endpoint *endpoint, const char *word)
{
    static const LinkHandler HANDLER = {send_word, on_bytes, send_word, on_closed};
    *question = (Question){.unsent = bytes_of(word)};
    link_init(&question->link, loop, endpoint, &HANDLER, question);
    link_open(&question->link, &(Error){""});
}

void question_free(Question *question)
{
    link_close(&question->link);
    buffer_free(&question->answer);
}

/* Such as "Zookeeper version: 3.8.0, built on ..." or "ClickHouse Keeper version: v25.3.1". */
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
    Question *questions = memory_zeroed(endpoints->count, sizeof *questions);
    int64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < endpoints->count; i++)
        question_ask(&questions[i], loop, &endpoints->items[i], "srvr");
    for (size_t i = 0; i < endpoints->count; i++) {
        int64_t wait_ns =
            clock_earlier(MAX_WAIT_NS, endpoints->items[i].connection_timeout_ms * NS_PER_MS);
        while (!question_is_over(&questions[i]) && clock_now_ns() - start_ns < wait_ns &&
               !interrupt_received())
            io_loop_turn(loop);

        read_first_line(&endpoints->items[i], buffer_bytes(&questions[i].answer));
        question_free(&questions[i]);
    }
    free(questions);
}
