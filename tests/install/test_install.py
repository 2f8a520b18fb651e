"""make install and make package, and what they deliver."""

import os
import re
import subprocess

import pytest
from harness import CHECKOUT, Bench

DOC = "share/doc/keeper-bench"
MANUAL = "share/man/man1/keeper-bench.1.gz"
COMPLETION = "share/bash-completion/completions/keeper-bench"
FLAG = re.compile(r"--[a-z][\w-]*")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(build_dir, *words):
    """With a strict umask, which must not reach what is installed."""
    if build_dir != CHECKOUT / "build":
        pytest.skip("only the plain build is installed")
    return output_of("make", *words, cwd=CHECKOUT, preexec_fn=lambda: os.umask(0o027))


def check_files(prefix):
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*"), *CHECKOUT.glob("examples/*")]
    wanted = ["bin/keeper-bench", MANUAL, COMPLETION, f"{DOC}/copyright"]
    wanted += [f"{DOC}/{page.relative_to(CHECKOUT)}" for page in pages]
    assert [name for name in wanted if not (prefix / name).exists()] == []
    assert [path for path in prefix.rglob("*") if not path.stat().st_mode & 0o004] == []
    assert ".symtab" not in output_of("readelf", "--sections", prefix / "bin/keeper-bench")


@pytest.fixture(scope="module")
def prefix(build_dir, tmp_path_factory):
    stage = tmp_path_factory.mktemp("install") / "a stage"
    make(build_dir, "install", f"DESTDIR={stage}", "PREFIX=/opt/bench")
    return stage / "opt/bench"


@pytest.fixture(scope="module")
def help_text(prefix):
    return output_of(prefix / "bin/keeper-bench", "--help")


@pytest.fixture(scope="module")
def flags(prefix, help_text, commands):
    for command in commands:
        help_text += output_of(prefix / "bin/keeper-bench", command, "--help")
    found = set(re.findall(rf"^ +(?:-\w, )?({FLAG.pattern})", help_text, re.MULTILINE))
    assert {"--config", "--hosts", "--rows", "--version"} <= found
    return found


@pytest.fixture(scope="module")
def commands(help_text):
    found = set(re.findall(r"^ +keeper-bench (\w+)", help_text, re.MULTILINE))
    assert {"inspect", "compare"} <= found
    return found


@pytest.fixture
def complete(prefix, tmp_path):
    """Types a line and a key into an interactive bash, and gives the words that then run."""
    (tmp_path / "a load.yaml").touch()
    (tmp_path / "archive").mkdir()

    def press(line, key):
        typed = (f"source '{prefix / COMPLETION}'\n"
                 "keeper-bench() { printf '%s\\n' \"$@\"; }\n"
                 f"keeper-bench {line}{key}\n")
        env = {"PATH": os.environ["PATH"], "INPUTRC": os.devnull, "HISTFILE": "", "TERM": "dumb"}
        return output_of("bash", "--norc", "-i", input=typed, cwd=tmp_path, env=env,
                         start_new_session=True).splitlines()

    return press


def offers(complete, words):
    return set(complete(words, "\x1b*")[len(words.split(" ")) - 1:])  # Meta-* inserts them all


def test_install_puts_every_file_below_destdir_and_prefix(prefix):
    check_files(prefix)


def test_an_installed_example_runs_from_elsewhere(prefix, zookeeper, tmp_path, read_back):
    installed = Bench(prefix / "bin/keeper-bench", tmp_path, tmp_path, read_back)
    result = installed.measure(zookeeper, prefix / DOC / "examples/read-heavy.yaml", "-i", 100)
    assert (result.json["status"], result.json["ops"]) == ("completed", 100)


def test_the_manual_page_has_every_command_and_flag(prefix, commands, flags):
    shown = subprocess.run(["man", "--warnings", "--local-file", prefix / MANUAL], text=True,
                           capture_output=True, env={**os.environ, "MANWIDTH": "100"})
    assert (shown.returncode, shown.stderr) == (0, "")
    synopsis, options = (re.search(rf"^{title}\n(.*?)^\S", shown.stdout, re.M | re.S)[1]
                         for title in ("SYNOPSIS", "OPTIONS"))
    assert set(re.findall(r"keeper-bench (\w+)", synopsis)) == commands
    assert set(re.findall(rf"^ +(?:-\w, )?({FLAG.pattern})", options, re.MULTILINE)) == flags
    assert set(FLAG.findall(shown.stdout)) == flags  # the prose names none that is gone


def test_completion_offers_every_command_and_flag(complete, commands, flags):
    assert offers(complete, "") - flags == commands
    assert set().union(*(offers(complete, f"{word} --") for word in commands),
                       offers(complete, "--")) == flags


def test_completion_offers_only_the_flags_of_the_command(complete):
    of_inspect = {"--rows", "--server-port", "--help", "--version"}
    assert offers(complete, "inspect --") == of_inspect
    assert offers(complete, "keeper-bench inspect --") == of_inspect
    assert {"--rows", "--to", "inspect"} & offers(complete, "--dry-run ") == set()


@pytest.mark.parametrize("line, last_word", [
    ("--config a\\ ", "a load.yaml"),
    ("--config=a\\ ", "--config=a load.yaml"),
    ("inspect a\\ ", "a load.yaml"),
    ("compare base.json --to new.json a\\ ", "a load.yaml"),
    ("--setup-nodes-snapshot-path a", "archive/"),
    ("--prefix ar", "ar"),
    ("-c ar", "ar"),
    ("compare --max-regression ar", "ar"),
    ("--hosts keeper1:", "keeper1:"),
])
def test_completion_gives_files_only_where_the_value_is_one(complete, line, last_word):
    assert complete(line, "\t")[-1] == last_word


def test_the_package_has_the_files_and_names_the_libraries(build_dir, tmp_path):
    maintainer = "A team <team@example.org>"
    make(build_dir, "package", f"PACKAGE_DIR={tmp_path}", f"MAINTAINER={maintainer}")
    [package] = tmp_path.iterdir()
    output_of("dpkg-deb", "--extract", package, tmp_path)
    assert output_of("dpkg-deb", "--field", package, "Maintainer").strip() == maintainer
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    check_files(tmp_path / "usr")
    dynamic = output_of("readelf", "--dynamic", tmp_path / "usr/bin/keeper-bench")
    libraries = re.findall(r"Shared library: \[(.*)\]", dynamic)
    owners = output_of("dpkg-query", "--search", *(f"*-linux-gnu*/{name}" for name in libraries))
    assert set(re.findall(r"^[^:]+(?=:)", owners, re.MULTILINE)) == {
        entry.split()[0] for entry in depends.split(",")
    }
