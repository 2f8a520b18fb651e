"""The tree that `setup` makes and removes, as an independent client sees it."""

import pytest
from workloads import (
    CLEANING_BANNER, CREATING_BANNER, between, children, node, random_nodes, random_string,
    subtree, workload,
)

RANDOM_TREE = node("r", random_nodes(5, random_nodes(2, data=random_string(8), tag="leaf")))


@pytest.fixture
def set_up(bench, server, kazoo):
    """Makes a tree and leaves it for kazoo to read."""
    return lambda tree, *words: bench.measure(
        server, workload(tree=tree, iterations=1), "--no-cleanup", *words
    )


def test_nested_nodes_get_their_names_and_data(set_up, kazoo):
    set_up([node("r", node("a", node("b", data="дані")), node("c"), data="top"), node("/s")])
    assert subtree(kazoo, "/r") == {
        "/r": b"top", "/r/a": b"", "/r/a/b": "дані".encode(), "/r/c": b""
    }
    assert subtree(kazoo, "/s") == {"/s": b""}


def test_nodes_are_persistent_and_open_to_all(set_up, kazoo):
    set_up(node("r"))
    (acl,), stat = kazoo.get_acls("/r")
    assert (acl.perms, acl.id.scheme, acl.id.id, stat.ephemeralOwner) == (31, "world", "anyone", 0)


def test_each_repeat_has_its_own_name_data_and_subtree(set_up, kazoo):
    set_up(node("r", random_nodes(4, random_nodes(3, size=7), data=random_string(20))))
    copies = children(kazoo, "/r")
    assert len({data for data, _ in copies.values()}) == 4
    assert [stat.numChildren for _, stat in copies.values()] == [3] * 4
    leaves = {leaf for name in copies for leaf in kazoo.get_children(f"/r/{name}")}
    assert len(leaves) == 12 and {len(leaf) for leaf in leaves} == {7}


def test_ranges_include_both_bounds(set_up, kazoo):
    set_up(node("r", random_nodes(200, size=between(8, 10), data=random_string(between(0, 2)))))
    made = children(kazoo, "/r")
    assert {len(name) for name in made} == {8, 9, 10}
    assert {stat.dataLength for _, stat in made.values()} == {0, 1, 2}
    assert "".join(made).isalnum()


def test_repeat_can_use_every_name_of_a_size(set_up, kazoo):
    set_up(node("r", random_nodes(62, size=1)))
    assert len(kazoo.get_children("/r")) == 62


def test_roots_are_wiped_first_and_neighbours_are_left_alone(set_up, kazoo):
    kazoo.create("/r/old/deep", b"stale", makepath=True)
    kazoo.create("/r2/kept", b"mine", makepath=True)
    set_up(node("r", node("new")))
    assert subtree(kazoo, "/r") == {"/r": b"", "/r/new": b""}
    assert kazoo.get("/r2/kept")[0] == b"mine"


@pytest.mark.parametrize("use_remove_recursive", [True, False])
def test_clean_up_removes_the_roots_and_what_the_load_added(
    bench, server, kazoo, use_remove_recursive
):
    kazoo.create("/neighbour")
    before = set(kazoo.get_children("/"))
    config = workload({"create": {"path": {"children_of": "/r"}}}, iterations=50,
                      tree=[RANDOM_TREE, random_nodes(3, node("inner"))],
                      use_remove_recursive=use_remove_recursive)
    assert not bench.measure(server, config).warnings
    assert set(kazoo.get_children("/")) == before


def test_values_that_add_up_to_several_packets_all_arrive(set_up, kazoo):
    set_up(node("r", random_nodes(12, data=random_string(300_000)),
                node("big", data=random_string(1_000_000))))
    sizes = sorted(len(data) for data, _ in children(kazoo, "/r").values())
    assert sizes == [300_000] * 12 + [1_000_000]


def test_paths_that_add_up_to_several_packets_are_made_and_wiped(bench, server, set_up, kazoo):
    set_up(node("r", random_nodes(20, random_nodes(500, size=150), size=150)))
    assert [stat.numChildren for _, stat in children(kazoo, "/r").values()] == [500] * 20
    bench.measure(server, workload(tree=node("r"), iterations=1))
    assert not kazoo.exists("/r")


def test_no_cleanup_leaves_the_tree(set_up, kazoo):
    assert CLEANING_BANNER not in set_up(RANDOM_TREE).stderr
    assert len(subtree(kazoo, "/r")) == 16


def test_no_setup_uses_the_tree_that_is_there_and_leaves_it(bench, server, kazoo):
    kazoo.create("/r/mine", makepath=True)
    requests = {"set": {"path": {"children_of": "/r"}, "data": "new"}}
    result = bench.measure(server, workload(requests, tree=RANDOM_TREE), "-i", 3, "--no-setup")
    assert subtree(kazoo, "/r") == {"/r": b"", "/r/mine": b"new"}
    assert CREATING_BANNER not in result.stderr


def test_no_setup_finds_tagged_nodes_again_by_the_seed(bench, server, set_up, kazoo):
    set_up(RANDOM_TREE, "--seed", 7)
    config = workload({"set": {"path": {"tagged": "leaf"}, "data": "new"}}, tree=RANDOM_TREE)
    words = "-i", 200, "--no-setup", "-h", server.host
    assert "needs the --seed" in bench.run(config, *words).expect(2).stderr
    assert "same setup and --seed" in bench.run(config, "--seed", 8, *words).expect(1).stderr
    bench.run(config, "--seed", 7, *words).expect(0)
    assert list(subtree(kazoo, "/r").values()).count(b"new") == 10


def test_the_seed_decides_the_tree(set_up, kazoo):
    def tree_of(*words):
        set_up(RANDOM_TREE, *words)
        return subtree(kazoo, "/r")

    first = tree_of("--seed", 1)
    assert tree_of("--seed", 1, "-c", 5) == first
    assert tree_of("--seed", 2).keys() & first.keys() == {"/r"}
