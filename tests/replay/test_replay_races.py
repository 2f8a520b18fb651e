"""Requests that overlapped get their recorded results, in whatever order they were answered."""

import itertools

import pytest
from log_files import flatten, multi, row
from replaying import assert_faithful, at, close


def create(path, error="ZOK"):
    return row("Create", path, error=error)


def remove(path, error="ZOK"):
    return row("Remove", path, error=error)


def get(path, error="ZOK"):
    return row("Get", path, error=error)


FULL = [create("/p"), create("/p/a")]

# What came before, and then the requests that overlapped, in the order that the server saw them.
RACES = {
    "a child comes just before a remove": (
        [create("/p")], [create("/p/a"), remove("/p", "ZNOTEMPTY")]),
    "a child goes just after a remove": (
        FULL, [remove("/p", "ZNOTEMPTY"), remove("/p/a")]),
    "a child comes just before a multi that removes the others": (
        FULL, [create("/p/b"), multi(remove("/p/a"), remove("/p", "ZNOTEMPTY"))]),
    "a multi empties a node that another has just found full": (
        FULL,
        [remove("/p", "ZNOTEMPTY"), multi(remove("/p/a"), remove("/p")), get("/p", "ZNONODE")]),
    "a child comes and goes around a remove": (
        [create("/p")], [create("/p/a"), remove("/p", "ZNOTEMPTY"), remove("/p/a")]),
    "a node is found full, emptied and removed": (
        FULL, [remove("/p", "ZNOTEMPTY"), remove("/p/a"), remove("/p")]),
    "a lock changes hands": (
        [create("/p")], [create("/p", "ZNODEEXISTS"), remove("/p"), get("/p", "ZNONODE"),
                         create("/p")]),
    "a parent is made again before it gets a child": (
        [create("/p")], [remove("/p"), create("/p"), create("/p/a")]),
}

NOT_YET = get("/x", "ZNONODE")
FOUND_FULL = [create("/x"), remove("/p", "ZNOTEMPTY")]

# What one host did, and then another. A part of the first one's effect shows in no result.
SEQUENCES = {
    "CreateIfNotExists": (
        [*FULL, remove("/p/a"), row("CreateIfNotExists", "/p/b"), NOT_YET], FOUND_FULL),
    "a multi that makes the parent again": (
        [*FULL, remove("/p/a"), multi(remove("/p"), create("/p"), create("/p/b")), NOT_YET],
        FOUND_FULL),
    **{op: ([*FULL, multi(row(op, "/p/a"), remove("/p")), *FULL], [remove("/p/a"), remove("/p")])
       for op in ("TryRemove", "RemoveRecursive")},
    "Close": ([row("Create", "/lock", is_ephemeral=1), NOT_YET, close()],
              [create("/x"), get("/lock", "ZNONODE")]),
}


def sent(request, host, sent_ms, answered_ms, root="/r"):
    """The request's rows as the session of that host logged them."""
    return [{**each, "hostname": f"host-{host}", "session_id": host,
             "path": each["path"] and root + each["path"], **at(sent_ms, answered_ms)}
            for each in flatten([request])]


@pytest.mark.parametrize("name", RACES)
def test_every_order_of_the_answers(replay, server, name):
    before, race = RACES[name]
    log = []
    for index, delays_ms in enumerate(itertools.permutations(range(len(race)))):
        start_ms, root = 1000 * index, f"/r/{index}"
        for sent_ms, request in enumerate(before, start_ms):
            log.append(sent(request, 1, sent_ms, sent_ms + 0.5, root))
        for host, (request, delay_ms) in enumerate(zip(race, delays_ms), 1):
            log.append(sent(request, host, start_ms + 500, start_ms + 510 + delay_ms, root))
    assert_faithful(replay(server, log), len(log))


@pytest.mark.parametrize("name", SEQUENCES)
def test_requests_that_did_not_overlap_keep_their_order(replay, server, name):
    turns = [(host, request) for host, requests in enumerate(SEQUENCES[name], 1)
             for request in requests]
    log = [sent(request, host, 2 * index, 2 * index + 1)
           for index, (host, request) in enumerate(turns)]
    assert_faithful(replay(server, log), len(log) - (name == "Close"))


def test_a_true_overlap_is_believed_before_a_difference_of_clocks(replay, server):
    """Put before the remove, the failed create would take the create of /b past its reader."""
    log = [sent(create("/lock"), 1, 0, 1), sent(remove("/lock"), 1, 200, 201),
           sent(get("/b", "ZNONODE"), 1, 202, 203), sent(create("/b"), 2, 204, 205),
           sent(create("/lock", "ZNODEEXISTS"), 2, 220, 223), sent(create("/lock"), 1, 221, 224)]
    assert_faithful(replay(server, log), len(log))


@pytest.mark.parametrize("last_seen", ["/a", "/b"])
def test_a_session_expires_after_the_requests_that_still_found_its_nodes(replay, server, last_seen):
    log = [sent(row("Create", "/a", is_ephemeral=1), 1, 0, 1),
           sent(row("Create", "/b", is_ephemeral=1), 1, 2, 3),
           sent(get("/a", "ZNONODE"), 2, 30_000, 30_010), sent(get(last_seen), 3, 30_000, 30_020)]
    assert_faithful(replay(server, log), len(log), repairs=1)
