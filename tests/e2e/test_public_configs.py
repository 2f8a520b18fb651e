"""The shipped examples, and configs published by others, run as they are."""

import re

import pytest
from harness import CHECKOUT
from workloads import assert_healthy

SAMPLES = CHECKOUT.parent / "shared" / "samples" / "configs"
MIXED_MULTI = SAMPLES / "stress_prod_mix_early.yaml"
TEMPLATE = SAMPLES / "suite_multi_read.yaml.jinja"
EXAMPLES = [path for kind in ("yaml", "xml") for path in CHECKOUT.glob(f"examples/*.{kind}")]
# Their outcome depends on the machine's speed, so they have tests of their own.
EXAMPLES_WITH_GOALS = {"capacity-search.yaml", "ci-gate.yaml"}

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample configs are absent")


def each_config(paths):
    return pytest.mark.parametrize("path", sorted(paths), ids=lambda path: path.name)


@pytest.fixture
def run_cleanly(bench, server, kazoo):
    """Runs a config that must succeed and leave the server as it was."""

    def run(config, iterations):
        before = set(kazoo.get_children("/"))
        result = bench.measure(server, config, "-i", iterations)
        assert_healthy(result)
        assert set(kazoo.get_children("/")) == before
        return result

    return run


@each_config(path for path in EXAMPLES if path.name not in EXAMPLES_WITH_GOALS)
def test_an_example_runs_without_warnings(run_cleanly, path):
    # Few requests of these two fire a watch, and it is a warning if only the warm-up's do.
    result = run_cleanly(path, 4000 if path.stem in ("example", "watch-fan-out") else 500)
    assert result.json["ops"] > 0
    assert not result.warnings


@needs_samples
@each_config(set(SAMPLES.glob("*.yaml")) - {MIXED_MULTI})
def test_a_sample_runs_unchanged(run_cleanly, path):
    assert run_cleanly(path, 1500).json["ops"] == 1500


@needs_samples
def test_the_sample_whose_multi_mixes_reads_and_writes_is_refused(refused):
    assert re.search(r"early\.yaml:\d+: .* cannot mix reads and writes", refused(MIXED_MULTI))


@needs_samples
def test_the_suite_template_runs_once_rendered(run_cleanly, server):
    values = {"config_concurrency": 8, "config_iterations": 500, "keeper_ports[k]": server.port}
    text = re.sub(r"\{%.*?%\}", "", TEMPLATE.read_text())
    text = re.sub(r"\{\{ (.*?) \}\}", lambda match: str(values[match[1]]), text)
    assert run_cleanly(text, 500).json["ops"] == 500
