"""keeper-bench report, and what it makes of stored and damaged results."""

import json

import pytest
from harness import CHECKOUT

STORED = CHECKOUT / "tests/data/results"
FAILOVER = STORED / "v1-failover.json"
HUNG = STORED / "v1-hung.shard-0.json"


def shown(bench, *paths):
    return bench.run(None, "report", *paths).expect(0).stdout


def figures(text, name):
    """What follows `name` in the first row that starts with it."""
    line = next(line.strip() for line in text.splitlines() if line.strip().startswith(name + "  "))
    return line[len(name):].split()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.name)
def test_every_stored_result_opens_whole(bench, path):
    stored, text = json.loads(path.read_text()), shown(bench, path)
    assert figures(text, "All")[0] == f"{stored['ops']:,}"
    for name, result in stored["per_op_results"].items():
        assert figures(text, name)[0] == f"{result['total_requests']:,}"
    for name, count in stored["errors_by_code"].items():
        assert figures(text, f"Errors: {name}") == [f"{count:,}"]
    for endpoint in stored["endpoints"]:
        assert endpoint["host"] in text
    for outage in stored["outages"]:
        assert f"{outage['duration_seconds']:.3f} s" in text
    for example in stored.get("replay", {}).get("mismatch_examples", []):
        assert example["path"] in text
    for threshold in stored.get("thresholds", []):
        assert threshold["verdict"].upper() in figures(text, threshold["expression"])
    if "search" in stored:
        assert f" {stored['search']['max_rate']:,.0f}/s. At " in text


def test_a_result_on_standard_input_reads_the_same(bench):
    bench.write("result.json", FAILOVER.read_bytes())
    pipe = ["sh", "-c", 'cat result.json | "$@"', "sh"]
    piped = bench.run(None, "report", "-", launcher=pipe).expect(0).stdout
    assert piped.partition("\n")[2] == shown(bench, "result.json").partition("\n")[2] != ""


def test_failures_of_an_operation_that_never_succeeded_are_kept(bench):
    path = STORED / "v1-minimal.json"
    stored = json.loads(path.read_text())
    assert "failed_operations" not in stored and "Set" not in stored["per_op_results"]
    assert figures(shown(bench, path), "All")[-1] == str(stored["errors"])
    page = shown(bench, path, "--html", "-")
    assert f">{stored['errors']} requests failed" in page and ">of 200<" in page


@pytest.mark.parametrize("rewrite", [
    lambda text: "\ufeff" + json.dumps(json.loads(text), indent=2).replace("\n", "\r\n"),
    lambda text: json.dumps(json.loads(text), sort_keys=True),
    lambda text: f"Prepared\n\n{text}\n---- Cleaning up test data ----\n",
    lambda text: json.dumps({**json.loads(text), "a_later_key": {"x": [1]}}),
], ids=["bom-crlf", "sorted", "whole-output", "added-key"])
def test_a_result_as_people_save_it_reads_the_same(bench, rewrite):
    bench.write("r.json", FAILOVER.read_text())
    clean = shown(bench, "r.json")
    bench.write("r.json", rewrite(FAILOVER.read_text()))
    assert shown(bench, "r.json") == clean


def changed(*keys, to):
    def change(text):
        node = document = json.loads(text)
        for key in keys[:-1]:
            node = node[key]
        node[keys[-1]] = to
        return json.dumps(document)
    return change


@pytest.mark.parametrize("damage, message", [
    (lambda text: "", "holds no result"),
    (lambda text: text[:3000], "cut off"),
    (lambda text: text.replace(":", ";", 1), "damaged at line 1"),
    (lambda text: text + "\n" + text, "a second result"),
    (lambda text: text.encode("utf-16"), "UTF-16"),
    (lambda text: '{"a":' + "[" * 100000, "nesting too deep"),
    (lambda text: '{"a": 1}', "no result of keeper-bench"),
    (lambda text: '{"timestamp": 1, "ops": 0}', "only 'compare' takes it"),
    (changed("format_version", to=2), "format_version 2, and this keeper-bench reads up to 1"),
    (changed("format_version", to=None), "'format_version' is missing"),
    (changed("ops", to=1), "'ops' is not the sum"),
    (changed("status", to=7), "'status' is not a string"),
    (changed("duration_seconds", to=-1), "'duration_seconds' is out of range"),
    (changed("per_op_results", "Get", "histogram", to="AAAA"), "Get.histogram' cannot be decoded"),
    (changed("per_op_results", "Get", "max", to=9e9), "Get.max' does not agree"),
    (changed("intervals", 1, "start_seconds", to=0), "'intervals[1].start_seconds' is out of step"),
    (changed("intervals", 0, "servers", 0, "endpoint", to=9), "is of no endpoint"),
])
def test_a_damaged_or_newer_result_gets_a_clear_message(bench, damage, message):
    bench.write("r.json", damage(FAILOVER.read_text()))
    result = bench.run(None, "report", FAILOVER, "r.json").expect(2)
    assert result.stdout == ""
    assert "r.json: " in result.stderr and message in result.stderr


def test_a_stored_name_cannot_drive_the_terminal(bench):
    bench.write("r.json", changed("endpoints", 0, "host", to="\x1b[2J")(FAILOVER.read_text()))
    assert "\\x1b[2J" in shown(bench, "r.json").replace("x1B", "x1b")


def test_a_stored_interval_of_negative_length_is_mended_and_passes_no_gate(bench):
    stored = json.loads(HUNG.read_text())
    assert stored["intervals"][-1]["duration_seconds"] < 0
    assert "<svg" in shown(bench, HUNG, "--html", "-")
    compared = bench.run(None, "compare", HUNG, "--to", HUNG).expect(0)
    assert "ended in an outage" in compared.stdout + compared.stderr

    merged = bench.run(None, "merge", HUNG, "--output", "-").expect(3).json
    assert [round(each["duration_seconds"], 2) for each in merged["intervals"]] == [1, 1]
    assert merged["intervals"][-1]["errors"] == stored["errors"] > 0
    assert merged["thresholds"][0]["note"] == "the run ended in an outage"
