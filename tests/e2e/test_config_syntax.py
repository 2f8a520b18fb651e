"""Every way to write a config gives the plan that the plainest way gives."""

import signal
import time

import pytest
from harness import wait_until
from workloads import counts, subtree, workload

YAML = """\
concurrency: 3
iterations: 20
continue_on_error: true
connections:
  sessions: 2
  operation_timeout_ms: 30000
  connection_timeout_ms: 30000
setup:
  node:
    name: one
    data: "a<b"
  node:
    name: two
    node:
      repeat: 4
      name:
        random_string:
          size: 6
generator:
  requests:
    get:
      path: /one
      path:
        children_of: /two
    get:
      weight: 3
      path: /two
    set:
      path: /one
      data:
        random_string:
          size:
            min_value: 5
            max_value: 9
"""

XML = """\
<?xml version="1.0"?>
<clickhouse>
  <!-- a comment -->
  <concurrency>3</concurrency>
  <iterations> 20 </iterations>
  <continue_on_error>true</continue_on_error>
  <connections>
    <sessions>2</sessions>
    <operation_timeout_ms>30000</operation_timeout_ms>
    <connection_timeout_ms>30000</connection_timeout_ms>
  </connections>
  <setup>
    <node><name>one</name><data>a&lt;b</data></node>
    <node>
      <name>two</name>
      <node><repeat>4</repeat><name><random_string><size>6</size></random_string></name></node>
    </node>
  </setup>
  <generator><requests>
    <get><path>/one</path><path><children_of>/two</children_of></path></get>
    <get><weight>3</weight><path>/two</path></get>
    <set>
      <path>/one</path>
      <data><random_string>
        <size><min_value>5</min_value><max_value>9</max_value></size>
      </random_string></data>
    </set>
  </requests></generator>
</clickhouse>
"""

SEQUENCES_AND_ANCHORS = """\
concurrency: 3
iterations: 20
continue_on_error: true
connections: {sessions: 2, operation_timeout_ms: &wait 30000, connection_timeout_ms: *wait}
setup:
- node: {name: one, data: "a<b"}
- node: {name: two, node: {repeat: 4, name: {random_string: {size: 6}}}}
generator:
  requests:
  - get: {path: [&one /one, children_of: /two]}
  - get: {weight: 3, path: /two}
  - set: {path: *one, data: {random_string: {size: {min_value: 5, max_value: 9}}}}
"""

GET_ROOT = "generator: {requests: {get: {path: /}}}\n"
BOM = "\ufeff"

SPELLINGS = {
    "xml": ("c.xml", XML),
    "xml with any root": ("c.xml", XML.replace("clickhouse", "bench")),
    "xml by content": ("c.conf", XML),
    "xml with bom and crlf": ("c.xml", BOM + XML.replace("\n", "\r\n")),
    "yaml by content": ("c.txt", YAML),
    "yaml with bom": ("c.yaml", BOM + YAML),
    "yaml with crlf": ("c.yaml", YAML.replace("\n", "\r\n")),
    "upper-case extension": ("c.YML", YAML),
    "keys in any case": ("c.yaml", YAML.replace("concurrency", "Concurrency").replace(
        "get:", "GET:").replace("setup:", "SetUp:")),
    "keys by prefix": ("c.yaml", YAML.replace("get:", "get_hot:").replace(
        "node:", "node1:").replace("path:", "paths:")),
    "sequences and anchors": ("c.yaml", SEQUENCES_AND_ANCHORS),
    "hex integer": ("c.yaml", YAML.replace("iterations: 20", "iterations: 0x14")),
    "quoted integer": ("c.yaml", YAML.replace("iterations: 20", 'iterations: "20"')),
    "reference": ("c.yaml", YAML.replace("weight: 3", "weight: ${concurrency}")),
    "old continue_on_errors": ("c.yaml", YAML.replace("on_error:", "on_errors:")),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_spelling_does_not_change_the_plan(plan, spelling):
    name, text = SPELLINGS[spelling]
    expected = plan(YAML)
    assert "Warning" not in expected
    assert plan(text, name=name) == expected


def test_duplicate_keys_are_all_kept(plan):
    text = plan(YAML)
    assert "20.0% Get of /one + children of /two" in text
    assert "60.0% Get of /two" in text
    assert "Nodes: 6" in text


def test_xml_and_yaml_leave_the_same_tree_and_counts(bench, server, kazoo):
    outcomes = []
    for name, text in ("c.yaml", YAML), ("c.xml", XML):
        result = bench.measure(server, text, "--seed", 4, "-c", 1, "--no-cleanup", name=name)
        outcomes.append((counts(result.json), subtree(kazoo, "/one"), subtree(kazoo, "/two")))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("word, behaviour", [
    *((word, "count it and go on") for word in ("true", "Yes", "ON", "1", "-7")),
    *((word, "stop") for word in ("false", "No", "OFF", "0")),
])
def test_booleans_are_words_or_integers(plan, word, behaviour):
    assert f"On a failed request: {behaviour}\n" in plan(f"continue_on_error: {word}\n{GET_ROOT}")


def test_the_first_of_a_repeated_setting_counts(plan):
    text = plan(f"iterations: 5\niterations: 6\n{GET_ROOT}")
    assert "Iterations: 5\n" in text
    assert "config.yaml:2: iterations: the key is repeated" in text


def test_files_in_the_d_folders_are_merged_in_order(bench, plan):
    bench.write("config.d/20-late.xml", "<c><iterations>3</iterations></c>")
    bench.write("config.d/10-early.yaml", "iterations: 2\ntimelimit: 7\n")
    bench.write("config.d/30-notes.txt", "iterations: 4\n")
    bench.write("conf.d/more.yml", "generator: {requests: {list: {path: /more}}}\n")
    text = plan(f"iterations: 1\nconcurrency: 5\n{GET_ROOT}")
    for line in "Iterations: 3\n", "Time limit: 7 s", "Concurrency: 5,", "50.0% List of /more":
        assert line in text


def test_a_merged_file_can_replace_and_remove(bench, plan):
    bench.write("config.d/change.xml", """<c><iterations remove="1"/><generator>
        <requests replace="1"><list><path>/new</path></list></requests></generator></c>""")
    text = plan(f"iterations: 1\n{GET_ROOT}")
    assert "100.0% List of /new" in text and "Iterations" not in text


def test_a_fault_in_a_merged_file_names_that_file(bench, refused):
    bench.write("config.d/bad.yaml", "\npipeline_depth: 0\n")
    assert "config.d/bad.yaml:2: pipeline_depth: " in refused(GET_ROOT)


@pytest.mark.parametrize("name, text", [
    ("c.yaml", 'iterations: {"@from_env": BENCH_COUNT}\n' + GET_ROOT),
    ("c.yaml", 'iterations: {"@from_env": BENCH_COUNT, "@replace": 1, "#text": 5}\n' + GET_ROOT),
    ("c.xml", XML.replace("<iterations> 20 ", '<iterations from_env="BENCH_COUNT">')),
], ids=["yaml", "yaml with a default", "xml"])
def test_from_env_fills_a_value(plan, name, text):
    assert "Iterations: 123\n" in plan(text, name=name, env={"BENCH_COUNT": "123"})


def test_an_unset_variable_is_an_error_unless_optional(plan, refused):
    text = 'iterations: {"@from_env": BENCH_UNSET%s}\n' + GET_ROOT
    assert "'BENCH_UNSET' is not set" in refused(text % "")
    assert "Iterations" not in plan(text % ', "@optional": 1')


def test_the_old_delay_key_sets_the_report_period(bench, null_server):
    config = workload(delay=0.05)
    del config["report_delay"]
    process = bench.start(config, "-t", 120, "-h", null_server().host)
    wait_until(lambda: process.stderr.count("\nLast ") > time.monotonic() - process.started,
               "more reports than the default of one a second")
    process.send_signal(signal.SIGINT)
    result = process.finish().expect(0)
    assert "\nLast " in result.stderr and not result.warnings


def test_setup_may_stand_under_generator(plan):
    old = "generator: {setup: {node: {name: r}}, requests: {get: {path: /}}}\n"
    assert plan(old) == plan("setup: {node: {name: r}}\n" + GET_ROOT)
