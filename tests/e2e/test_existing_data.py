"""Runs on a server that already holds nodes, and on files that already hold data."""

import json
import subprocess


def creates(**settings):
    return {"concurrency": 16, "generator": {"seed": 42, "requests": {
        "create": {"path": "/kept", "name_length": 10, **settings}}}}


def test_a_seed_whose_names_all_exist_fails_instead_of_counting_successes(bench, server, kazoo):
    kazoo.create("/kept")
    bench.measure(server, creates(), "-i", 400)
    result = bench.run(creates(), "-i", 400, "-h", server.host).expect(1)
    assert "change the seed" in result.stderr


def test_keep_count_outside_the_setup_counts_what_is_there_but_leaves_it(bench, server, kazoo):
    precious = {f"precious{index}" for index in range(48)}
    for name in precious:
        kazoo.create(f"/kept/{name}", makepath=True)
    by_op = bench.measure(server, creates(keep_count=64), "-i", 800).json["per_op_results"]
    children = set(kazoo.get_children("/kept"))
    assert precious <= children and len(children) <= 64 + 16
    assert by_op["Remove"]["total_requests"] > 300


def test_output_to_dev_stdout_appends_to_a_redirected_file(bench, null_server):
    config, results = bench.write("get.yaml", creates()), bench.write("results", "earlier\n")
    with open(results, "ab") as appended:
        subprocess.run([bench.binary, "--config", config, "-h", null_server().host, "-i", "1",
                        "--output", "/dev/stdout"], stdout=appended, check=True, timeout=60)
    earlier, document = results.read_text().splitlines()
    assert (earlier, json.loads(document)["ops"]) == ("earlier", 1)
