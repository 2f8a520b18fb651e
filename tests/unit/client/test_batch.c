#include "client/batch.h"
#include "support/scripted_server.h"

static Error error;

static ScriptedServer *start(ServerKind kind)
{
    ScriptedServer *server = scripted_server_start();
    server->endpoint->dialect_without_flags = dialect_of_server(kind, "");
    scripted_server_connect(server);
    return server;
}

static Bytes nth_path(size_t index)
{
    return bytes_of(formatted("/n%zu", index));
}

static bool create_nodes(ScriptedServer *server, size_t count, size_t data_bytes)
{
    Bytes data = bytes_of(repeated("x", data_bytes));
    Batcher batcher;
    batcher_start(&batcher, &server->session, OP_CREATE, &error);
    for (size_t i = 0; i < count && batcher_create(&batcher, nth_path(i), data);)
        i++;
    return batcher_finish(&batcher);
}

static void assert_each_applied_once_in_order(const ScriptedServer *server, size_t count)
{
    assert_int_equal(server->entry_paths.count, count);
    for (size_t i = 0; i < count; i++)
        assert_bytes_equal(path_list_get(&server->entry_paths, i), nth_path(i));
    assert_int_equal(server->session.nodes_changed, count);
}

TEST(a_batch_ends_at_the_limit_on_entries)
{
    ScriptedServer *server = start(SERVER_ZOOKEEPER);
    assert_true(create_nodes(server, 1001, 0));
    assert_string_equal(buffer_text(&server->log), "Multi of 500; Multi of 500; Multi of 1; ");
    assert_each_applied_once_in_order(server, 1001);
}

TEST(a_batch_ends_before_the_limit_on_bytes)
{
    ScriptedServer *server = start(SERVER_ZOOKEEPER);
    assert_true(create_nodes(server, 7, BATCH_MAX_BYTES / 4));
    assert_string_equal(buffer_text(&server->log), "Multi of 3; Multi of 3; Multi of 1; ");
    assert_true(server->largest_request_bytes <= BATCH_MAX_BYTES);
}

TEST(more_batches_than_may_be_in_flight_lose_no_entry)
{
    ScriptedServer *server = start(SERVER_ZOOKEEPER);
    size_t count = (BATCHES_IN_FLIGHT + 2) * BATCH_MAX_ENTRIES;
    assert_true(create_nodes(server, count, 0));
    assert_each_applied_once_in_order(server, count);
}

TEST(a_failure_names_the_entry_that_caused_it)
{
    ScriptedServer *server = start(SERVER_ZOOKEEPER);
    server->refused_path = "/n503";
    server->refusal = ZNODEEXISTS;
    assert_false(create_nodes(server, 600, 0));
    assert_string_equal(error.text,
                        formatted("cannot create /n503 on %s: ZNODEEXISTS (the node exists)",
                                  server->endpoint->label));
    assert_each_applied_once_in_order(server, 500);
}

TEST(an_unidentified_server_that_hangs_up_gets_smaller_multis)
{
    ScriptedServer *server = start(SERVER_UNIDENTIFIED);
    server->max_multi_entries = 30;
    assert_true(create_nodes(server, 500, 0));
    assert_int_equal(server->session.multi_entry_limit, 7);
    assert_each_applied_once_in_order(server, 500);
}

TEST(when_even_a_small_multi_is_dropped_the_entries_go_alone)
{
    ScriptedServer *server = start(SERVER_UNIDENTIFIED);
    server->max_multi_entries = 1;
    assert_true(create_nodes(server, 3, 0));
    assert_contains(buffer_text(&server->log), "Create /n0; Create /n1; Create /n2; ");
    assert_each_applied_once_in_order(server, 3);
}

TEST(a_known_server_that_hangs_up_is_not_tried_again)
{
    ScriptedServer *server = start(SERVER_ZOOKEEPER);
    server->max_multi_entries = 1;
    assert_false(create_nodes(server, 3, 0));
    assert_contains(error.text, "ZCONNECTIONLOSS (the server closed the connection)");
    assert_string_equal(buffer_text(&server->log), "Multi of 3; ");
}
