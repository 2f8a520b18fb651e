"""What the replay tests share: the sample logs, and ways to look at a result or a tree."""

from harness import CHECKOUT
from log_files import DATA, START_US, row

SAMPLE = DATA / "logs/full.native.zst"
RAW_SAMPLE = DATA / "logs/raw.native.zst"
SAMPLE_CHECKED = 6551
EXAMPLE = CHECKOUT / "examples/requests.tsv"


def at(sent_ms, answered_ms=None):
    """The time columns of a row, in milliseconds from the start of the log."""
    times = {"request_event_time": START_US + round(1000 * sent_ms)}
    if answered_ms is not None:
        times["response_event_time"] = START_US + round(1000 * answered_ms)
    return times


def close(session=1, **columns):
    return row("Close", session=session, error=None, **columns)


def gets(count, every_ms=1):
    return [row("Get", "/r/a", **at(index * every_ms)) for index in range(count)]


def fidelity(result):
    replay = result.json["replay"]
    return 1 - replay["unexpected"] / replay["checked"]


def assert_faithful(result, checked, repairs=0):
    replay = result.json["replay"]
    assert replay["mismatch_examples"] == []
    assert (replay["checked"], replay["unexpected"], replay["repairs"]) == (checked, 0, repairs)
    assert result.json["errors"] == 0


def subtree(client, path):
    """Every path from `path` down, with its value."""
    found = {path: client.get(path)[0]}
    for name in client.get_children(path):
        found.update(subtree(client, f"{path}/{name}"))
    return found


def top_level(client):
    return set(client.get_children("/")) - {"zookeeper", "keeper"}
