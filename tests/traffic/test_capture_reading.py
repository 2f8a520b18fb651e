"""Captures that need no right to capture: stored ones, and ClickHouse's bytes in packets."""

import gzip
import random
import re
import subprocess
from dataclasses import replace

import packets
import pytest
from log_files import DATA, parse_rows, read_rows, skips, summarise
from packets import CLIENT, SERVER, SYN, get_exchange, pcap, recorded_connections, segments_of

MODES = ["plain", "compression", "xid64", "compression_xid64", "tracing",
         "tracing_compression_xid64"]
GETS = [message for xid in range(100, 200) for message in get_exchange(xid, f"/app/node-{xid}")]
GET_PATHS = [f"/app/node-{xid}" for xid in range(100, 200)]


def rows_of(bench, *captures):
    return read_rows(bench, *(bench.write(f"{index}.pcap", content)
                              for index, content in enumerate(captures)))


def outline(rows):
    return [(row["xid"], row["op_num"], row["path"], row["data_hex"], row["error"])
            for row in rows if row["op_num"] != "OpenSession"]


def commented_requests(mode):
    """The xids and opcodes' names that the recording's own comments give, for connection 1."""
    text = (DATA / "captures" / f"{mode}.txt").read_text().split("## Connection")[1]
    found = re.findall(r"^# length=\d+ xid=(\d+) (\w+)\(", text, re.MULTILINE)
    return [(int(xid), name) for xid, name in found]


@pytest.mark.parametrize("mode", MODES)
def test_each_wire_mode_is_found_with_and_without_a_handshake(bench, mode):
    messages = recorded_connections(mode)[0]
    rows = rows_of(bench, pcap(segments_of(messages)))
    assert rows[0]["op_num"] == "OpenSession" and {row["session_id"] for row in rows} == {1}
    heads = {}
    for row in rows[1:]:
        heads.setdefault(row["xid"], row["op_num"])
    assert list(heads.items()) == commented_requests(mode) != []
    assert rows[1]["path"] == "/keeper/feature_flags" and rows[1]["error"] == "ZOK"

    whole, draw = outline(rows), random.Random(mode)
    assert messages[4][0] == CLIENT
    for size in (60000, 1400, 7):
        begun_late = [(CLIENT, messages[2][1][draw.randrange(6, 20):]), *messages[3:]]
        late = rows_of(bench, pcap(segments_of(begun_late, size=lambda: draw.randint(1, size))))
        assert outline(late) == whole[1:]


@pytest.mark.parametrize("write", [
    lambda segments: pcap(segments, vlans=[0x8100]),
    lambda segments: pcap(segments, vlans=[0x88A8, 0x8100], order=">"),
    lambda segments: pcap(segments, packets.RAW_IP),
    lambda segments: pcap(segments, packets.COOKED_V1),
    lambda segments: pcap(segments, packets.COOKED_V2),
    packets.pcapng,
    lambda segments: gzip.compress(packets.pcapng(segments)),
])
@pytest.mark.parametrize("client, server", [("10.0.0.7", "10.0.0.1"), ("fd00::1", "fd00::9")])
def test_link_layers_and_file_formats(bench, write, client, server):
    rows = rows_of(bench, write(segments_of(GETS, (client, 40000), (server, 2181), lambda: 5)))
    assert [row["path"] for row in rows] == GET_PATHS
    assert {(row["hostname"], row["error"], row["response_event_time_us"]
             - row["request_event_time_us"]) for row in rows} == {(client, "ZOK", 1000)}


@pytest.mark.parametrize("mode", ["plain", "tracing_compression_xid64"])
@pytest.mark.parametrize("seed", range(4))
def test_repeated_and_reordered_segments_change_nothing(bench, mode, seed):
    draw = random.Random(seed)
    segments = segments_of(recorded_connections(mode)[0], size=lambda: draw.randint(20, 200))
    answer = next(each for each in segments if each.source != segments[0].source)
    opening = [replace(first, sequence=first.sequence - 1, payload=b"", flags=flags)
               for first, flags in ((segments[0], SYN), (answer, SYN | packets.ACK))]
    later = segments + draw.sample(segments, len(segments) // 3)
    places = {id(segment): index for index, segment in enumerate(segments)}
    later.sort(key=lambda segment: places[id(segment)] + draw.uniform(0, 6))
    assert rows_of(bench, pcap(opening + later)) == rows_of(bench, pcap(segments))


def test_after_a_gap_it_goes_on_and_counts_what_was_lost(bench):
    segments = segments_of(GETS)
    lost_requests, lost_reply = segments[20:26:2], segments[61]
    halved = replace(segments[100], sequence=segments[100].sequence + 9,
                     payload=segments[100].payload[9:])
    kept = [halved if each is segments[100] else each for each in segments
            if each not in (*lost_requests, lost_reply)]
    rows = rows_of(bench, pcap(kept))
    assert [row["xid"] for row in rows] == sorted({*range(100, 200)} - {110, 111, 112, 150})
    assert [row["xid"] for row in rows if row["error"] is None] == [130]
    summary = summarise(bench, "0.pcap")
    assert skips(summary) == {"lost": (4, 4)}
    missing = sum(len(each.payload) for each in (*lost_requests, lost_reply)) + 9
    assert f"has 3 gaps, of {missing} bytes" in summary


def test_rotated_files_in_any_order_and_a_second_view(bench):
    segments = segments_of(GETS, size=lambda: 11)
    thirds = [pcap(segments[start:start + 400]) for start in range(0, len(segments), 400)]
    assert len(thirds) >= 3
    whole = rows_of(bench, pcap(segments))
    assert rows_of(bench, *reversed(thirds)) == whole
    assert rows_of(bench, pcap(packets.shifted(segments, 30_000)), *thirds) == whole


def test_a_connection_that_nat_shows_twice_counts_once(bench):
    before = [replace(each, options=b"\1\1\x08\x0a" + index.to_bytes(8, "big"))
              for index, each in enumerate(segments_of(GETS))]
    pod = {("10.0.0.1", 2181): ("10.244.0.3", 2181)}
    after = [replace(each, source=pod.get(each.source, each.source),
                     target=pod.get(each.target, each.target)) for each in before]
    rows = rows_of(bench, pcap([each for pair in zip(before, after) for each in pair]))
    assert [row["path"] for row in rows] == GET_PATHS


def test_a_port_that_is_used_again_is_another_session(bench):
    def connection(first_sequence, start_us):
        segments = segments_of(GETS[:4], first_sequence=first_sequence, start_us=start_us)
        opening = replace(segments[0], sequence=first_sequence - 1, payload=b"", flags=SYN)
        return [opening, *segments]
    rows = rows_of(bench, pcap(connection(9000, 10**15) + connection(5000, 10**15 + 10**6)))
    assert [row["session_id"] for row in rows] == [-1, -1, -2, -2]


@pytest.mark.parametrize("xid", [(1798519904533).to_bytes(8, "big"), (77).to_bytes(4, "big")])
def test_other_traffic_that_looks_like_a_request_is_none(bench, xid):
    proposal = packets.sized(xid + (2).to_bytes(4, "big") + packets.sized(b"/node") + bytes(4))
    between_members = segments_of([(CLIENT, proposal)] * 3, server=("10.0.0.1", 2888))
    assert [row["path"] for row in rows_of(bench, pcap(between_members + segments_of(GETS)))
            ] == GET_PATHS


def test_a_cut_file_on_standard_input_gets_a_note(bench):
    result = subprocess.run([bench.binary, "inspect", "--rows", "-"], capture_output=True,
                            input=gzip.compress(pcap(segments_of(GETS))[:-30]), check=True)
    assert [row["error"] for row in parse_rows(result.stdout)] == ["ZOK"] * 99 + [None]
    assert b"standard input: the last packet is cut short" in result.stderr


def test_server_port_selects_a_service(bench):
    other = segments_of(get_exchange(5, "/other"), server=("10.0.0.1", 9181))
    bench.write("both.pcap", pcap(segments_of(GETS) + other))
    assert len(read_rows(bench, "both.pcap")) == 101
    [only] = read_rows(bench, "--server-port", 9181, "both.pcap")
    assert only["path"] == "/other"
    assert len(read_rows(bench, "--server-port=9181", "--server-port=2181", "both.pcap")) == 101
    wrong = bench.run(None, "inspect", "--server-port", 2182, "both.pcap").expect(2)
    assert "no ZooKeeper traffic on the ports of --server-port" in wrong.stderr
    mistyped = bench.run(None, "inspect", "--server-port", "a", "both.pcap").expect(2)
    assert "expected a number" in mistyped.stderr


NOISE = random.Random(1).randbytes(3000)


@pytest.mark.parametrize("content, advice", [
    (pcap(segments_of([(CLIENT, b"\x17\x03\x03\x0b\xb8" + NOISE)] * 9)), "use TLS"),
    (pcap(segments_of([(CLIENT, b"mntr"), (SERVER, b"zk_version\t3.8\n" + NOISE)])),
     "no ZooKeeper traffic in its 2 packets"),
    (pcap([]), "no ZooKeeper traffic in its 0 packets"),
    (pcap(segments_of(GETS), snap_length=68), "tcpdump -s 0"),
    (pcap(segments_of(GETS), snap_length=40), "tcpdump -s 0"),
    (pcap([], link=105), "link type, 802.11, is not supported"),
    (pcap([])[:12], "cannot read the capture's header"),
    (pcap([]) + bytes(8) + b"\xff" * 4000, "packet 1: invalid packet capture length"),
], ids=range(8))
def test_a_capture_that_cannot_be_read_says_what_to_do(bench, content, advice):
    assert advice in bench.run(None, "inspect", bench.write("zk.pcap", content)).expect(2).stderr


def test_a_few_cut_packets_are_a_warning(bench):
    messages = GETS[:40] + get_exchange(120, "/large", bytes(5000)) + GETS[42:]
    bench.write("zk.pcap", pcap(segments_of(messages), snap_length=1500))
    summary = summarise(bench, "zk.pcap")
    assert "snap length of 1500 bytes has cut 1 packets" in summary
    assert "Requests: 100," in summary and "Without a recorded result: 1\n" in summary


def test_too_many_connections_are_refused(bench):
    one = pcap([replace(segments_of(GETS)[0], payload=b"", flags=SYN)], packets.RAW_IP)
    header, before, after = one[:24], one[24:52], one[56:]
    bench.write("flood.pcap", header + b"".join(before + number.to_bytes(4, "big") + after
                                                for number in range(200_001)))
    result = bench.run(None, "inspect", "flood.pcap").expect(2)
    assert "limit of 200000 open connections" in result.stderr


@pytest.mark.parametrize("name", ["kazoo.pcap.zst", "curator.pcap.zst"])
def test_a_stored_capture_replays_as_recorded(replay, server, name):
    result = replay(server, DATA / "captures" / name).json["replay"]
    assert result["checked"] > 500 and result["unexpected"] <= result["checked"] * 0.005
    [described] = result["inputs"]
    assert described["name"].endswith(name) and described["format"] == "pcap"
    assert described["rows"] >= result["log_requests"]
    assert 0.1 < described["span_seconds"] < 1 and described["timestamp"] > 1.7e12
