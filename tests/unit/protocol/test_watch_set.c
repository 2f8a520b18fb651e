#include "base/random.h"
#include "protocol/watch_set.h"
#include "support/unit.h"

static void release(void *set)
{
    watch_set_destroy(set);
}

static WatchSet *new_set(void)
{
    return unit_defer(release, watch_set_create());
}

static void ask(WatchSet *set, int64_t xid, Opcode opcode, const char *path)
{
    Buffer *body = new_buffer();
    request_put(body, opcode, &(RequestBody){.path = bytes_of(path), .watch = true});
    assert_true(watch_set_note_request(set, xid, opcode, buffer_bytes(body)));
}

static void watch(WatchSet *set, Opcode opcode, const char *path, int32_t code)
{
    ask(set, 1, opcode, path);
    watch_set_note_reply(set, 1, code);
}

static void fire(WatchSet *set, WatchEventType type, const char *path)
{
    Buffer *body = new_buffer();
    watch_event_put(body, (WatchEvent){type, 3, bytes_of(path)});
    watch_set_note_event(set, buffer_bytes(body));
}

static void describe(void *text, Opcode opcode, const RequestBody *body)
{
    const WireList lists[] = {body->data_watches, body->exists_watches, body->child_watches,
                              body->persistent_watches};
    assert_int_equal(opcode, lists[3].count ? OP_SET_WATCHES2 : OP_SET_WATCHES);
    for (size_t kind = 0; kind < COUNT_OF(lists); kind++)
        for (Cursor cursor = {.rest = lists[kind].items}; cursor.rest.size;)
            buffer_printf(text, "%c%s ", "decp"[kind], spelt(wire_take_string(&cursor)));
}

/* Such as "d/a c/b ", for (d)ata, (e)xists, (c)hild and (p)ersistent watches. */
static const char *renewed(const WatchSet *set)
{
    Buffer *text = new_buffer();
    watch_set_renew(set, 5, describe, text);
    return buffer_text(text);
}

TEST(the_reply_decides_which_watch_a_request_has_set)
{
    WatchSet *set = new_set();
    watch(set, OP_GET, "/absent", ZNONODE);
    watch(set, OP_EXISTS, "/there", ZOK);
    watch(set, OP_EXISTS, "/not-yet", ZNONODE);
    watch(set, OP_SIMPLE_LIST, "/list", ZOK);
    watch(set, OP_ADD_WATCH, "/always", ZOK);
    ask(set, 2, OP_GET, "/unanswered");
    watch_set_forget_requests(set);
    assert_string_equal(renewed(set), "d/there e/not-yet c/list p/always ");
    fire(set, WATCH_DELETED, "/always");
    assert_contains(renewed(set), "p/always");
    watch_set_clear(set);
    assert_string_equal(renewed(set), "");
}

TEST(it_holds_what_a_server_holds_after_any_requests_and_events)
{
    WatchSet *set = new_set();
    Random random = {14};
    bool on_data[4] = {0}, on_children[4] = {0};
    for (int round = 0; round < 1000; round++) {
        uint64_t node = random_below(&random, 4), choice = random_below(&random, 5);
        const char *path = formatted("/%d", (int)node);
        if (choice < 2) {
            watch(set, choice ? OP_GET : OP_SIMPLE_LIST, path, ZOK);
            (choice ? on_data : on_children)[node] = true;
        } else {
            fire(set, (WatchEventType)choice, path);
            on_data[node] &= choice == WATCH_CHILDREN_CHANGED;
            on_children[node] &= choice == WATCH_DATA_CHANGED;
        }
        const char *held = renewed(set);
        for (int i = 0; i < 4; i++) {
            assert_int_equal(strstr(held, formatted("d/%d", i)) != NULL, on_data[i]);
            assert_int_equal(strstr(held, formatted("c/%d", i)) != NULL, on_children[i]);
        }
    }
}

static void count_small_request(void *count, Opcode opcode, const RequestBody *body)
{
    (void)opcode;
    assert_true(body->data_watches.items.size < USUAL_MAX_REQUEST_BYTES / 4);
    *(size_t *)count += body->data_watches.count;
}

TEST(many_watches_are_set_again_in_requests_that_a_server_takes)
{
    WatchSet *set = new_set();
    for (int i = 0; i < 2000; i++)
        watch(set, OP_GET, formatted("/%01000d", i), ZOK);
    size_t count = 0;
    watch_set_renew(set, 5, count_small_request, &count);
    assert_int_equal(count, 2000);
}
