"""The formats that go through `clickhouse local`, with a script standing in for it."""

import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest

from harness import CHECKOUT

SAMPLES = CHECKOUT / "tests/data/logs"
FORMATS = {"excerpt.arrow": "Arrow", "excerpt.arrows": "ArrowStream", "excerpt.orc": "ORC",
           "excerpt.avro": "Avro", "excerpt.columns.json.gz": "JSONColumns"}

STAND_IN = """#!{python}
import json, os, sys, time
from pathlib import Path
Path("call.json").write_text(json.dumps({{"arguments": sys.argv[1:], "pid": os.getpid()}}))
Path("input").write_bytes(sys.stdin.buffer.read())
native = Path("answer").read_bytes()
def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
{behaviour}
"""


def content(name):
    data = (SAMPLES / name).read_bytes()
    return gzip.decompress(data) if name.endswith(".gz") else data


class Setting:
    """A folder that is all of PATH, and the record of the stand-in's last call."""

    def __init__(self, bench):
        self.bench, self.programs = bench, bench.folder / "programs"
        self.programs.mkdir()

    def install(self, behaviour="write(native)", name="clickhouse"):
        self.bench.write("answer", content("excerpt.native.gz"))
        script = STAND_IN.format(python=sys.executable, behaviour=behaviour)
        self.bench.write(self.programs / name, script).chmod(0o755)

    def inspect(self, *words):
        return self.bench.run(None, "inspect", *words, env={"PATH": str(self.programs)})

    def advice(self, path):
        """The command that ends the message."""
        return self.inspect("--", path).expect(2).stderr.rstrip().partition(" with: ")[2]

    @property
    def call(self):
        return json.loads((self.bench.folder / "call.json").read_text())

    @property
    def input(self):
        return (self.bench.folder / "input").read_bytes()


@pytest.fixture
def setting(bench):
    return Setting(bench)


@pytest.mark.parametrize("name", FORMATS)
def test_the_child_gets_the_content_and_its_format(setting, name):
    setting.install()
    result = setting.inspect("--rows", SAMPLES / name).expect(0)
    assert result.stdout == content("excerpt.expected.jsonl.gz").decode()
    assert setting.input == content(name)
    arguments = setting.call["arguments"]
    assert arguments[:3] == ["local", "--input-format", FORMATS[name]]
    assert "--max_threads=1" in arguments
    assert not any("excerpt" in argument for argument in arguments)


def test_clickhouse_local_needs_no_mode(setting):
    setting.install(name="clickhouse-local")
    (setting.programs / "clickhouse").mkdir()
    assert "ORC" in setting.inspect(SAMPLES / "excerpt.orc").expect(0).stdout
    assert setting.call["arguments"][:2] == ["--input-format", "ORC"]


def test_a_pipe_is_converted(setting, bench):
    setting.install()
    done = subprocess.run([bench.binary, "inspect", "-"], input=content("excerpt.avro"),
                          cwd=bench.folder, env={"PATH": str(setting.programs)},
                          capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert setting.input == content("excerpt.avro")


@pytest.mark.parametrize("behaviour, message", [
    ("sys.exit('Code: 636.\\nNo structure')", "(exit code 1); it said: Code: 636. No structure"),
    ("write(native); sys.exit('late')", "(exit code 1); it said: late"),
    ("write(native[:5000]); sys.exit('midway')", "(exit code 1); it said: midway"),
    ("sys.exit('first' + 'x' * 500000)", "it said: firstxxx"),
    ("write(native); os.kill(os.getpid(), 9)", "(signal 9)"),
    ("write(native[:5000])", "made of this ORC file: row 1, column request_event_time"),
    ("pass", "there are no rows"),
])
def test_a_failing_child_never_gives_a_shorter_log(setting, behaviour, message):
    setting.install(behaviour)
    result = setting.inspect(SAMPLES / "excerpt.orc").expect(2)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("output", [r"native + b'\xff' * 20", r"b'\1\10\3xid\4Int8' + bytes(8)"],
                         ids=["damaged", "lacks columns"])
def test_a_child_is_ended_when_reading_stops_early(setting, output):
    setting.install(f"write({output}); time.sleep(100)")
    setting.inspect(SAMPLES / "excerpt.orc").expect(2)
    with pytest.raises(ProcessLookupError):
        os.kill(setting.call["pid"], 0)


def test_a_program_that_cannot_start_is_named(setting, bench):
    bench.write(setting.programs / "clickhouse", "no program").chmod(0o755)
    stderr = setting.inspect(SAMPLES / "excerpt.orc").expect(2).stderr
    assert f"cannot run {setting.programs}/clickhouse" in stderr


@pytest.mark.parametrize("name", FORMATS)
def test_without_clickhouse_the_format_is_named(setting, name):
    stderr = setting.inspect(SAMPLES / name).expect(2).stderr
    assert f"reading {FORMATS[name]} needs clickhouse" in stderr


@pytest.mark.parametrize("name", ["excerpt.orc", "excerpt.columns.json.gz"])
@pytest.mark.parametrize("path", ["-n", "it's \"a\" $(echo b) `echo c`; *\\"])
def test_the_advised_command_takes_any_path_as_text(setting, bench, name, path):
    shutil.copy(SAMPLES / name, bench.folder / path)
    command = setting.advice(path)
    setting.install()
    subprocess.run(command, shell=True, check=True, cwd=bench.folder, stdin=subprocess.DEVNULL,
                   env={"PATH": f"{setting.programs}:{os.environ['PATH']}"})
    assert setting.input == content(name)
    assert (bench.folder / f"{path}.native").read_bytes() == content("excerpt.native.gz")
    advised = setting.call["arguments"]
    setting.inspect("--", path).expect(0)
    assert setting.call["arguments"] == advised


@pytest.mark.parametrize("path", ["two\nlines", "'" * 200], ids=["unprintable", "long"])
def test_a_path_that_cannot_be_shown_is_left_out(setting, bench, path):
    bench.write(path, content("excerpt.orc"))
    assert setting.advice(path).endswith(" < FILE > FILE.native")


@pytest.mark.parametrize("text", ['{"children": ["a"], "xid": 1}\n', "ORCHESTRA,xid\n1,2\n",
                                  '{\n"meta": [{"name": "xid"}], "data": []}'])
def test_lookalikes_are_not_converted(setting, bench, text):
    assert "needs clickhouse" not in setting.inspect(bench.write("log", text)).expect(2).stderr
