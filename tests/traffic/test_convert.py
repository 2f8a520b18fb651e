"""`convert`: any input as a log that reads back alike, cut and masked."""

import bz2
import gzip
import lzma
import random
import re

import lz4.frame
import pytest
from log_files import DATA, START_US, multi, read_rows, row, summarise, write_log

INPUTS = ["logs/full.native.zst", "logs/raw.native.zst", "logs/transactions.zst",
          "captures/curator.pcap.zst"]
EXCERPT = DATA / "logs/excerpt.parquet"


def convert(bench, log, output, *words):
    bench.run(None, "convert", log, "--output", output, *words).expect(0)
    return bench.folder / output


def plan_of(bench, log):
    said = bench.run(None, "--input-request-log", log, "--dry-run").expect(0).stderr
    return re.search(r"^To replay.*?^Starting tree.*?$", said, re.MULTILINE | re.DOTALL)[0]


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("output", ["log.tsv", "log.jsonl.zst"])
def test_it_reads_back_alike(bench, name, output):
    converted = convert(bench, DATA / name, output)
    assert read_rows(bench, converted) == read_rows(bench, DATA / name)
    assert plan_of(bench, converted) == plan_of(bench, DATA / name)
    assert (convert(bench, converted, "again.tsv").read_bytes()
            == convert(bench, DATA / name, "once.tsv").read_bytes())


@pytest.mark.parametrize("output", ["log.tsv", "log.jsonl"])
def test_any_bytes_survive(bench, output):
    draw = random.Random(7)
    values = [bytes(range(256)), b"\\N", b"NULL", b" a ", b'"', b"\xef\xbb\xbf",
              *(draw.randbytes(draw.randrange(40)) for _ in range(200))]
    log = write_log(bench.folder / "in.tsv",
                    [row("Set", b"/" + value, data=value) for value in values])
    rows = read_rows(bench, convert(bench, log, output))
    assert [bytes.fromhex(each["data_hex"]) for each in rows] == values
    assert rows == read_rows(bench, log)


@pytest.mark.parametrize("suffix, decompress", [
    ("gz", gzip.decompress), ("XZ", lzma.decompress), ("bz2", bz2.decompress),
    ("lz4", lz4.frame.decompress)])
def test_the_suffix_chooses_the_compression(bench, suffix, decompress):
    plain = bench.run(None, "convert", EXCERPT, "--output", "-").expect(0)
    assert plain.stdout.startswith("hostname\trequest_event_time\t")
    assert (decompress(convert(bench, EXCERPT, f"log.tsv.{suffix}").read_bytes())
            == convert(bench, EXCERPT, "log.tsv").read_bytes())


def test_cutting_by_time_and_subtree(bench):
    log = write_log(bench.folder / "in.tsv", [
        row("Get", "/a"), row("Get", "/ab", session=2), row("Get", "/a/b"),
        multi(row("Set", "/other"), row("Set", "/a/c")), row("Close", session=2), row("Close")])

    def kept(*words):
        return [each["path"] or each["op_num"] + str(each["session_id"])
                for each in read_rows(bench, convert(bench, log, "out.tsv", *words))]
    assert kept("--under", "/a/") == ["/a", "/a/b", "Multi1", "/other", "/a/c", "Close1"]
    assert kept("--from", "2026-01-01 00:00:00.001", "--until", START_US + 3000) == ["/ab", "/a/b"]
    assert kept("--from", "2026-01-01T01:00:00.004+01:00") == ["Close2", "Close1"]


@pytest.mark.parametrize("name", INPUTS)
def test_a_mask_hides_texts_and_keeps_the_shape(bench, replay, zookeeper, name):
    masked = convert(bench, DATA / name, "masked.tsv", "--mask")
    replaced = {}
    for before, after in zip(read_rows(bench, DATA / name), read_rows(bench, masked), strict=True):
        for key in ("hostname", "path", "data_hex"):
            old, new = before.pop(key), after.pop(key)
            assert replaced.setdefault((key, old), new) == new
            assert key == "hostname" or len(old) == len(new)
            if key == "path" and not old.startswith(("/keeper", "/zookeeper")):
                names = zip(old.split("/"), new.split("/"), strict=True)
                assert not any(a == b and not a.isdigit() for a, b in names if a)
                assert re.findall(r"\D(0\d{9})$", old) == re.findall(r"\D(0\d{9})$", new)
            elif key != "path" and len(old) > 6:
                assert old != new
        assert before == after
    paths = [new for (key, _), new in replaced.items() if key == "path"]
    assert len(set(paths)) == len(paths)
    assert not re.search(rb"clickhouse|kazoo|curator|127\.0\.0", masked.read_bytes())
    assert masked.read_bytes() != convert(bench, DATA / name, "other.tsv", "--mask").read_bytes()
    original, hidden = (replay(zookeeper, log).json["replay"] for log in (DATA / name, masked))
    assert hidden["checked"] == original["checked"]
    assert hidden["unexpected"] <= hidden["checked"] * 0.005


def test_a_mask_keeps_many_short_names_apart_and_hides_what_quotas_name(bench):
    paths = [*(b"/" + bytes([byte]) for byte in range(48, 200)), b"/zookeeper/quota/customer",
             b"/call-2125551234", b"/card-4111110123456789"]
    log = write_log(bench.folder / "in.tsv", [row("Get", path) for path in paths])
    masked = [each["path"] for each in read_rows(bench, convert(bench, log, "out.tsv", "--mask"))]
    assert len(set(masked)) == len(paths)
    assert re.fullmatch(r"/zookeeper/quota/\w{8}", masked[-3]) and "customer" not in masked[-3]
    assert masked[-2][1:].isalpha() and masked[-1][1:].isalpha()


def test_a_mask_keeps_any_number_that_a_sequential_create_explains(bench):
    log = write_log(bench.folder / "in.tsv", [row("Create", "/q/n1", is_sequential=1),
                                              row("Get", "/q/n11234567890")])
    created, read = read_rows(bench, convert(bench, log, "out.tsv", "--mask"))
    assert read["path"] == created["path"] + "1234567890"


@pytest.mark.parametrize("words, message", [
    (["--output", "out.csv"], "end it with .tsv or .jsonl"),
    (["--output", "in.tsv"], "is the log itself"),
    (["--output", "absent/out.tsv"], "cannot write absent/out.tsv"),
    ([], "needs --output"),
    (["--output", "old.tsv", "--from", "noon"], "--from: "),
    (["--output", "old.tsv", "--from", START_US + 9, "--until", START_US], "earlier than --until"),
    (["--output", "old.tsv", "--under", "a"], "must start with /"),
    (["--output", "old.tsv", "--under", "/absent"], "none of the log's 1 rows is left"),
    (["broken.tsv", "--output", "old.tsv"], "broken.tsv: "),
])
def test_bad_input_is_named_and_loses_nothing(bench, words, message):
    write_log(bench.folder / "in.tsv", [row("Get", "/a")])
    write_log(bench.folder / "broken.tsv", [row("Get", "/a"), row("Get", "/a", session="x")])
    bench.write("old.tsv", "precious")
    before = {path: path.read_bytes() for path in bench.folder.iterdir()}
    assert message in bench.run(None, "convert", "in.tsv", *words).expect(2).stderr
    assert {path: path.read_bytes() for path in bench.folder.iterdir()} == before
    assert "Requests: 1," in summarise(bench, "in.tsv")


def test_the_zxids_of_two_services_do_not_decide_the_order(bench, replay, zookeeper):
    """By zxid, all the reads would come first. Only the times show that they follow the creates."""
    rows = []
    for second in range(40):
        for index, (op, zxid) in enumerate([("Create", 10**6), ("Get", 1), ("Set", 1)]):
            sent_us = START_US + second * 10**6 + index * 300_000
            rows.append(row(op, f"/app/{second}", session=zxid, zxid=zxid + second, request_idx=0,
                            request_event_time=sent_us))
    columns = ["session_id", "xid", "op_num", "path", "error", "request_event_time",
               "response_event_time", "zxid", "request_idx"]
    played = replay(zookeeper, write_log(bench.folder / "log.tsv", rows, columns)).json["replay"]
    assert (played["checked"], played["unexpected"], played["prepared_nodes"]) == (120, 0, 1)
