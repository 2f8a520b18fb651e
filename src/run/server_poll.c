#include "run/server_poll.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "client/four_letter.h"
#include "console/log.h"

/* In the middle of each second, so that the answer belongs to that second. */
#define FIRST_POLL_NS (NS_PER_SECOND / 2)

/* Each unanswered command may hold a thread or a buffer on the server. */
enum { MAX_SILENT_POLLS = 2 };

typedef enum { WORD_MNTR, WORD_SRVR, WORD_NONE } Word;

typedef struct {
    FourLetterCommand command;
    Word asking; /* WORD_NONE between commands */
    Word usual;  /* WORD_NONE once it has refused both */
    bool has_answered;
    int silent_polls;
} Watched;

struct ServerPoll {
    Observer observer;
    Pool *pool;
    Watched *servers;
    int64_t asked_ns, due_ns;
};

/* ---- Answers ---- */

static void read_metric(Bytes text, ServerMetric metric, ServerSample *sample)
{
    char copy[40], *end;
    text = text_trim(text);
    snprintf(copy, sizeof copy, "%.*s", BYTES_SHOWN(text));
    double value = strtod(copy, &end);
    /* ZooKeeper can count a request's end before its start. */
    if (metric == SERVER_OUTSTANDING && value < 0)
        value = 0;
    bool is_known = end != copy && *end == '\0' && value >= 0 && value <= MAX_SERVER_METRIC;
    sample->metrics[metric] = is_known ? value : NAN;
}

static bool read_line(Bytes line, ServerSample *sample)
{
    static const struct {
        const char *key;
        ServerMetric metric;
    } KEYS[] = {{"zk_outstanding_requests", SERVER_OUTSTANDING},
                {"zk_avg_latency", SERVER_MEAN_LATENCY_MS},
                {"zk_max_latency", SERVER_MAX_LATENCY_MS},
                {"zk_znode_count", SERVER_NODES},
                {"zk_watch_count", SERVER_WATCHES},
                {"zk_approximate_data_size", SERVER_DATA_BYTES},
                {"Outstanding", SERVER_OUTSTANDING},
                {"Node count", SERVER_NODES}};
    Bytes key = text_split(&line, bytes_start_with(line, bytes_of("zk_")) ? '\t' : ':');
    if (text_is_word(key, "zk_server_state") || text_is_word(key, "Mode")) {
        snprintf(sample->role, sizeof sample->role, "%.*s", BYTES_SHOWN(text_trim(line)));
        return true;
    }
    if (text_is_word(key, "Latency min/avg/max")) {
        text_split(&line, '/');
        read_metric(text_split(&line, '/'), SERVER_MEAN_LATENCY_MS, sample);
        read_metric(line, SERVER_MAX_LATENCY_MS, sample);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (text_is_word(key, KEYS[i].key)) {
            read_metric(line, KEYS[i].metric, sample);
            return true;
        }
    }
    return false;
}

bool server_poll_parse(Bytes answer, ServerSample *sample)
{
    static const char WITHOUT_LEADER[] = "not currently serving requests";
    *sample = (ServerSample){0};
    for (ServerMetric metric = 0; metric < SERVER_METRIC_COUNT; metric++)
        sample->metrics[metric] = NAN;
    if (memmem(answer.data, answer.size, WITHOUT_LEADER, strlen(WITHOUT_LEADER))) {
        snprintf(sample->role, sizeof sample->role, "not serving");
        return true;
    }
    bool is_known = false;
    /* A last line without its newline may have been cut. */
    while (memchr(answer.data, '\n', answer.size))
        is_known |= read_line(text_split(&answer, '\n'), sample);
    return is_known;
}

/* ---- Asking ---- */

static void ask(ServerPoll *poll, size_t index, Word word)
{
    Watched *server = &poll->servers[index];
    server->asking = word;
    if (word != WORD_NONE)
        four_letter_send(&server->command, &poll->pool->loop, &poll->pool->endpoints->items[index],
                         word == WORD_MNTR ? "mntr" : "srvr");
}

static void drop_command(Watched *server)
{
    if (server->asking != WORD_NONE)
        four_letter_free(&server->command);
    server->asking = WORD_NONE;
}

/* A server that has answered once, or cannot be reached, is down and not refusing. */
static void take_answer(ServerPoll *poll, size_t index, Timeline *timeline)
{
    Watched *server = &poll->servers[index];
    const char *label = poll->pool->endpoints->items[index].label;
    ServerSample sample;
    bool is_answer = server_poll_parse(buffer_bytes(&server->command.answer), &sample);
    bool is_refusal = !is_answer && !server->has_answered && server->command.link.reached_server;
    Word word = server->asking;
    drop_command(server);
    if (is_answer) {
        if (word != server->usual)
            log_line("Note: %s refuses 'mntr', so its metrics come from 'srvr', without watches "
                     "and data size",
                     label);
        server->usual = word;
        server->has_answered = true;
        sample.endpoint = index;
        interval_add_sample(timeline_at(timeline, poll->asked_ns), &sample);
    } else if (is_refusal && word == WORD_MNTR) {
        ask(poll, index, WORD_SRVR);
    } else if (is_refusal) {
        log_line("Note: %s refuses 'mntr' and 'srvr', or a further connection, so the result has "
                 "none of its metrics",
                 label);
        server->usual = WORD_NONE;
    }
}

/* A server that has answered any word, even the `srvr` before the load, is only slow or frozen. */
static void give_up_command(ServerPoll *poll, size_t index)
{
    Watched *server = &poll->servers[index];
    const Endpoint *endpoint = &poll->pool->endpoints->items[index];
    if (server->asking != WORD_NONE && !server->has_answered && !endpoint->server_version[0] &&
        ++server->silent_polls == MAX_SILENT_POLLS) {
        log_line("Note: %s answers no four-letter word, so the result has none of its metrics",
                 endpoint->label);
        server->usual = WORD_NONE;
    }
    drop_command(server);
}

static void drop_open_commands(Observer *self)
{
    ServerPoll *poll = (ServerPoll *)self;
    for (size_t i = 0; i < poll->pool->endpoints->count; i++)
        give_up_command(poll, i);
    poll->due_ns = FIRST_POLL_NS;
}

static void on_poll(Observer *self, const LoadStatus *status)
{
    if (status->is_stopping)
        return;
    ServerPoll *poll = (ServerPoll *)self;
    int64_t offset_ns = status->offset_ns;
    size_t count = poll->pool->endpoints->count;
    if (offset_ns >= poll->due_ns) {
        drop_open_commands(self);
        poll->asked_ns = offset_ns;
        poll->due_ns = offset_ns - (offset_ns - FIRST_POLL_NS) % NS_PER_SECOND + NS_PER_SECOND;
        for (size_t i = 0; i < count; i++)
            ask(poll, i, poll->servers[i].usual);
    }
    bool is_asking = false;
    for (size_t i = 0; i < count; i++)
        is_asking |= poll->servers[i].asking != WORD_NONE;
    if (is_asking)
        io_loop_poll(&poll->pool->loop);
    for (size_t i = 0; i < count; i++)
        if (poll->servers[i].asking != WORD_NONE && four_letter_is_done(&poll->servers[i].command))
            take_answer(poll, i, &status->result->timeline);
}

ServerPoll *server_poll_create(Pool *pool)
{
    ServerPoll *poll = memory_zeroed(1, sizeof *poll);
    *poll = (ServerPoll){.observer = {.on_poll = on_poll, .on_end = drop_open_commands},
                         .pool = pool,
                         .servers = memory_zeroed(pool->endpoints->count, sizeof(Watched)),
                         .due_ns = FIRST_POLL_NS};
    for (size_t i = 0; i < pool->endpoints->count; i++)
        poll->servers[i] = (Watched){.asking = WORD_NONE, .usual = WORD_MNTR};
    return poll;
}

void server_poll_destroy(ServerPoll *poll)
{
    if (!poll)
        return;
    free(poll->servers);
    free(poll);
}

Observer *server_poll_observer(ServerPoll *poll)
{
    return &poll->observer;
}
