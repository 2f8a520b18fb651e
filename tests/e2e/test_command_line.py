"""Flags, their precedence over the config, and exit codes."""

import os
import re
import socket

import pytest
from workloads import TIME_LIMIT_LINE, executed, node, workload, workload_gets

FLAGS = (
    "--config --hosts --concurrency --iterations --time-limit --report-delay --continue_on_errors "
    "--seed --threads --output --dry-run --no-setup --no-cleanup --help --version"
).split()


def test_help_lists_every_flag_on_stdout(bench):
    result = bench.run(None, "--help").expect(0)
    assert [flag for flag in FLAGS if flag not in result.stdout.split()] == []
    assert result.stderr == ""


def test_version_is_one_line_on_stdout(bench):
    assert re.fullmatch(r"keeper-bench \d+\.\d+\.\d+\n", bench.run(None, "--version").stdout)


def test_a_first_word_keeper_bench_is_skipped(bench, null_server):
    bench.write("load.yaml", workload(iterations=7))
    result = bench.measure(null_server(), None, "keeper-bench", "--config", "load.yaml")
    assert result.json["ops"] == 7


@pytest.mark.parametrize("words", [
    "-c 3 -i 40 -t 50 -d 0",
    "-c3 -i40 -t50 -d0",
    "--concurrency 3 --iterations 40 --time-limit 50 --report-delay 0",
    "--concurrency=3 --iterations=40 --time-limit=50 --report-delay=0",
])
def test_flags_override_the_config(bench, null_server, words):
    config = workload(concurrency=9, iterations=900, timelimit=1e-6, report_delay=9)
    result = bench.measure(null_server(), config, *words.split())
    assert result.json["ops"] == 40
    assert "Concurrency: 3," in result.stderr
    assert result.json["settings"]["report_delay"] == 0


def test_the_seed_flag_overrides_the_config(bench, null_server):
    config = workload(iterations=1)
    config["generator"]["seed"] = 5
    result = bench.measure(null_server(), config, "--seed", 2**64 - 1)
    assert result.json["seed"] == str(2**64 - 1)
    assert f"Generator seed: {2**64 - 1}\n" in result.stderr


def test_without_a_seed_each_run_prints_a_fresh_one(bench, null_server):
    server = null_server()
    first, second = (bench.measure(server, workload(iterations=1)) for _ in range(2))
    assert first.json["seed"] != second.json["seed"]
    assert f"Generator seed: {first.json['seed']}\n" in first.stderr


@pytest.mark.threaded
def test_the_threads_flag_overrides_the_config(bench, null_server):
    config = workload(sessions=4, concurrency=4, threads=1, iterations=100)
    assert bench.measure(null_server(), config, "--threads", 3).json["client"]["threads"] == 3


@pytest.mark.parametrize("hosts, is_local", [
    ("127.0.0.1", True), ("127.0.0.2", True), ("LocalHost", True), (socket.gethostname(), True),
    ("keeper.invalid,localhost", True), ("keeper.invalid", False), ("192.0.2.1", False),
])
def test_a_server_on_this_machine_is_left_half_of_the_cores(bench, hosts, is_local):
    usable = len(os.sched_getaffinity(0))
    expected = min(usable, (os.cpu_count() + 1) // 2) if is_local else usable
    result = bench.run(workload(sessions=1024, concurrency=1024), "--dry-run", "-h", hosts)
    assert re.search(rf"threads: {expected}$", result.expect(0).stderr, re.M)


def test_a_users_script_may_use_all_cores_beside_a_local_server(bench):
    bench.write("s.lua", "function iteration(zk) zk:get('/') end")
    result = bench.run(None, "--scenario", "s.lua", "-c", 200, "--dry-run", "-h", "localhost")
    expected = min(200, len(os.sched_getaffinity(0)))
    assert re.search(rf"threads: {expected}$", result.expect(0).stderr, re.M)


def test_there_are_never_more_threads_than_sessions(bench, null_server):
    result = bench.measure(null_server(), workload(concurrency=4, iterations=10), "--threads", 4)
    assert result.json["client"]["threads"] == 1
    assert "using 1, not 4" in result.stderr


@pytest.mark.parametrize("words", ["-h {} {}", "-h {},{}", "-h {} -h {}", "--hosts={} {}"])
def test_hosts_come_as_words_lists_or_repeats(bench, null_server, words):
    servers = null_server(), null_server()
    hosts = words.format(*(server.host for server in servers)).split()
    bench.run(workload(), *hosts, "-i", 200).expect(0)
    gets = [workload_gets(server.finish()) for server in servers]
    assert sum(gets) == 200 and min(gets) > 0


def test_the_time_limit_ends_an_endless_run(bench, null_server):
    result = bench.measure(null_server(), workload(), "-t", 0.3)
    assert result.stderr.count(TIME_LIMIT_LINE) == 1
    assert result.json["status"] == "completed"
    assert 0.3 <= result.json["duration_seconds"] < result.wall_seconds


def test_the_first_limit_reached_ends_the_run(bench, null_server):
    result = bench.measure(null_server(), workload(), "-t", 600, "-i", 10)
    assert executed(result.stderr) == [10]
    assert TIME_LIMIT_LINE not in result.stderr


def test_a_dry_run_prints_the_plan_and_touches_nothing(bench, plan):
    requests = {"get": {"path": "/r", "weight": 3}, "list": {"path": "/r"}}
    text = plan(workload(requests, tree=node("r", node("a"))), "--output", "out.json")
    assert "75.0% Get of /r" in text and "25.0% List of /r" in text
    assert re.search(r"Nodes: 2\b.*wiped.*\n  /r\n", text)
    assert [path.name for path in bench.folder.iterdir()] == ["config.yaml"]


def test_a_dry_run_finds_faults(refused):
    assert "pipeline_depth must be >= 1" in refused(workload(pipeline_depth=0), "--dry-run")


@pytest.mark.parametrize("words, message", [
    ("--iteratoins 5", "unknown flag --iteratoins; did you mean --iterations?"),
    ("-z", "unknown flag -z"),
    ("stray", "unexpected word 'stray'"),
    ("-i 1 2", "unexpected word '2'"),
    ("-i 1 -i 2", "--iterations is given twice"),
    ("--dry-run=yes", "--dry-run takes no value"),
    ("-i many", "--iterations: expected a whole number"),
    ("-i -1", "iterations must be >= 0"),
    ("-c 0", "--concurrency: concurrency must be >= 1"),
    ("-t 5KiB", "--time-limit: expected a number"),
    ("--threads 0", "threads must be >= 1"),
    (f"--seed {2**64}", "--seed: expected a whole number"),
    ("-h 127.0.0.1:65536", "a port from 1 to 65535"),
    ("--storage", "inside the ClickHouse process"),
])
def test_bad_flags_are_refused_by_name(refused, words, message):
    assert message in refused(workload(), *words.split())


def test_a_flag_without_its_value_is_refused(bench):
    assert "--config needs a value" in bench.run(None, "--config").expect(2).stderr


def test_strict_makes_a_warning_about_the_config_an_error(bench, plan, refused):
    assert "Warning" in plan(workload(iteratoins=5))
    assert "--strict: the config has 1 warning" in refused(workload(iteratoins=5), "--strict")
    assert "Warning" not in plan(workload(iterations=5), "--strict")
