"""No command may lose a saved result, or a part of the config."""

import json

import pytest
from workloads import workload

UPSTREAM_WORDS = "Got exception while trying to run benchmark"


@pytest.fixture
def saved(bench, null_server):
    """Runs once for each name, and returns a function that tells whether the files are the same."""

    def save(*names, words=()):
        host = null_server().host
        for name in names:
            bench.run(workload(), "-i", 10, "--output", name, *words, "-h", host).expect(0)

        def contents():
            return {path.name: path.read_bytes() for path in bench.folder.glob("r*")}

        before = contents()
        return lambda: contents() == before

    return save


def test_a_page_that_the_shell_named_replaces_no_result(bench, saved):
    is_unchanged = saved("r1.json", "r2.json", "r3.json")
    result = bench.run(None, "report", "--html", "r1.json", "r2.json", "r3.json").expect(2)
    assert "r1.json seems to hold a saved result" in result.stderr and is_unchanged()


@pytest.mark.parametrize("content", [
    '{"timestamp": 1, "ops": 3}', '{"format_version": 1, "status": "comp',
    '\ufeffRequests executed: 3.\r\n{"format_version": 99}\r\n', "\x1f\x8b\x08\x00",
], ids=["upstream", "damaged", "captured", "compressed"])
def test_the_page_of_a_run_replaces_no_result(bench, refused, content):
    path = bench.write("result", content)
    assert "saved result" in refused(workload(), "--html", "result")
    assert path.read_bytes() == content.encode()


def test_the_page_of_a_merge_replaces_no_result(bench, saved):
    saved("r.json")
    is_unchanged = saved("r.json", words=("--shard", "0/1", "--run-id", "x"))
    result = bench.run(None, "merge", "r.shard-0.json", "--output", "-", "--html", "r.json")
    assert "saved result" in result.expect(2).stderr and is_unchanged()


def test_a_page_replaces_an_earlier_page(bench, saved):
    is_unchanged = saved("r1.json", "r2.json", words=("--html", "r.html"))
    bench.run(None, "report", "--html", "r.html", "r1.json", "r2.json").expect(0)
    assert not is_unchanged()


def test_a_run_that_never_began_replaces_no_result(bench, saved, closed_host):
    is_unchanged = saved("r.json", words=("--html", "r.html"))
    result = bench.run(workload(), "--output", "r.json", "--html", "r.html", "-h", closed_host)
    assert "Nothing was measured, so r.json is left" in result.expect(1).stderr and is_unchanged()


def test_a_failure_to_begin_is_stored_where_no_result_is_lost(bench, closed_host):
    for name in ("first", "second"):
        bench.run(workload(name=name), "--output", "r.json", "-h", closed_host).expect(1)
        stored = json.loads((bench.folder / "r.json").read_text())
        assert (stored["status"], stored["name"]) == ("failed", name)


@pytest.mark.parametrize("flag", ["--output", "--html"])
@pytest.mark.parametrize("part", ["values.xml", "config.d/more.xml"])
def test_no_output_replaces_a_part_of_the_config(bench, refused, flag, part):
    bench.write("values.xml", "<clickhouse><n>3</n></clickhouse>")
    bench.write("config.d/more.xml", "<clickhouse><concurrency>2</concurrency></clickhouse>")
    config = ('<clickhouse><include_from>values.xml</include_from><iterations incl="n"/>'
              "<generator><requests><get><path>/</path></get></requests></generator></clickhouse>")
    assert "is a part of the config" in refused(config, flag, part, name="config.xml")


def as_clickhouse(bench, config, *words):
    return bench.run(None, "keeper-bench", "--config", bench.write("c.yaml", config), *words)


def test_called_as_clickhouse_a_run_that_cannot_start_leaves_no_json(bench, closed_host):
    config = workload(output={"file": {"path": "r.json"}, "stdout": True})
    result = as_clickhouse(bench, config, "-h", closed_host).expect(1)
    assert result.stdout == "" and not (bench.folder / "r.json").exists()
    assert UPSTREAM_WORDS in result.stderr.splitlines()[-1] and closed_host in result.stderr
    plain = bench.run(config, "-h", closed_host).expect(1)
    assert plain.json["status"] == "failed" and UPSTREAM_WORDS not in plain.stderr


def test_called_as_clickhouse_a_run_that_began_keeps_its_result(bench, server):
    config = workload({"get": {"path": "/absent"}}, output={"stdout": True})
    result = as_clickhouse(bench, config, "-i", 5, "-h", server.host).expect(1)
    assert result.json["status"] == "failed"


@pytest.mark.parametrize("key", ["privateKeyFile", "certificateFile", "caConfig"])
def test_no_output_replaces_a_file_of_tls(bench, refused, key):
    bench.write("k.pem", "a key")
    config = workload(openSSL={"client": {key: "k.pem"}})
    assert "is a part of the config" in refused(config, "--output", "k.pem")
