#include "base/random.h"
#include "protocol/chroot.h"
#include "protocol/reply.h"
#include "protocol/request.h"
#include "protocol/watch_event.h"
#include "support/unit.h"

#define CHROOT bytes_of("/app")

static const char *sent_path(Opcode opcode, const char *path, int32_t create_flags)
{
    Buffer *plain = new_buffer(), *out = new_buffer();
    request_put(plain, opcode,
                &(RequestBody){.path = bytes_of(path), .create_flags = create_flags});
    chroot_add_to_request(CHROOT, opcode, buffer_bytes(plain), out);
    return spelt(request_take(&(Cursor){.rest = buffer_bytes(out)}, opcode).path);
}

static const char *heard_path(const char *path)
{
    Buffer *plain = new_buffer(), *out = new_buffer();
    watch_event_put(plain, (WatchEvent){WATCH_DELETED, 3, bytes_of(path)});
    WatchEvent event;
    assert_true(chroot_strip_from_event(CHROOT, buffer_bytes(plain), out));
    assert_true(watch_event_decode(buffer_bytes(out), &event));
    return spelt(event.path);
}

TEST(every_request_with_a_path_gets_the_chroot)
{
    for (const Operation *each = OPERATIONS; each < OPERATIONS + OPERATION_COUNT; each++)
        if (each->request & ARG_PATH)
            assert_string_equal(sent_path(each->opcode, "/a", 0), "/app/a");
}

TEST(the_root_is_the_chroot_except_where_that_would_reach_outside_it)
{
    assert_string_equal(sent_path(OP_GET, "/", 0), "/app");
    assert_string_equal(sent_path(OP_REMOVE, "/", 0), "/app/");
    assert_string_equal(sent_path(OP_CREATE, "/", CREATE_SEQUENTIAL), "/app/");
    assert_string_equal(sent_path(OP_SET, "le", 0), "le");
}

TEST(only_whole_parts_of_a_path_are_taken_off)
{
    assert_string_equal(heard_path("/app"), "/");
    assert_string_equal(heard_path("/app/app"), "/app");
    assert_string_equal(heard_path("/apple"), "/apple");
    assert_string_equal(heard_path(""), "");
}

static void put_random_multi(Random random, const char *prefix, Buffer *request, Buffer *reply)
{
    static const Opcode ENTRIES[] = {OP_CREATE, OP_SET, OP_CHECK, OP_REMOVE};
    for (uint64_t left = random_below(&random, 6); left; left--) {
        Opcode opcode = ENTRIES[random_below(&random, COUNT_OF(ENTRIES))];
        Bytes path = bytes_of(formatted("%s/%s", prefix, repeated("n", 1 + left))),
              data = bytes_of(repeated("/app", random_below(&random, 4)));
        request_put_multi_entry(request, opcode);
        request_put(request, opcode, &(RequestBody){.path = path, .data = data, .version = 7});
        reply_put_multi_entry(reply, opcode, ZOK);
        reply_put(reply, opcode, &(ReplyBody){.path = path});
    }
    multi_put_end(request);
    multi_put_end(reply);
}

TEST(a_multi_and_its_reply_change_in_their_paths_alone)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        Buffer *ours[2] = {new_buffer(), new_buffer()}, *theirs[2] = {new_buffer(), new_buffer()};
        put_random_multi((Random){seed}, "", ours[0], ours[1]);
        put_random_multi((Random){seed}, "/app", theirs[0], theirs[1]);
        Buffer *sent = new_buffer(), *heard = new_buffer();
        chroot_add_to_request(CHROOT, OP_MULTI, buffer_bytes(ours[0]), sent);
        assert_true(chroot_strip_from_reply(CHROOT, OP_MULTI, buffer_bytes(theirs[1]), heard));
        assert_bytes_equal(buffer_bytes(sent), buffer_bytes(theirs[0]));
        assert_bytes_equal(buffer_bytes(heard), buffer_bytes(ours[1]));
    }
}
