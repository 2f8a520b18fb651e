"""The client says when it is the bottleneck, and only then."""

import signal
import time

import pytest
from paced import SATURATION_WARNING, load, start_load, starve, stop_briefly


@pytest.mark.parametrize("loop", [{}, {"rate": 1000}], ids=["closed", "open"])
def test_a_starved_client_is_saturated(bench, null_server, loop):
    process = start_load(bench, load(timelimit=100, **loop), null_server("-d", 5000))
    for _ in range(20):  # enough to outweigh a second in which the test itself does not run
        stop_briefly(process, 0.08, 0.04)
    process.send_signal(signal.SIGINT)
    result = process.finish().expect(0)
    assert result.json["client"]["saturated"]
    assert result.json["client"]["stalled_share"] > 0.2
    assert SATURATION_WARNING in result.stderr and "--threads" in result.stderr


@pytest.mark.punctual
def test_stops_too_short_to_count_as_standing_still_show_as_late_sends(bench, null_server):
    process = start_load(bench, load(rate=1000, timelimit=0.7), null_server())
    client = starve(process, 0.012, 0.006).expect(0).json["client"]
    assert client["saturated"] and client["late_share"] > 0.1


@pytest.mark.parametrize("loop", [{"pipeline_depth": 4}, {"rate": 5000, "max_in_flight": 4}],
                         ids=["closed", "open"])
@pytest.mark.punctual
def test_a_slow_server_is_not_blamed_on_the_client(bench, null_server, loop):
    result = bench.measure(null_server("-d", 20_000), load(timelimit=1.5, **loop))
    assert result.json["client"]["saturated"] is False
    assert SATURATION_WARNING not in result.stderr


@pytest.mark.punctual
def test_the_backlog_after_a_servers_stall_is_not_late(bench, null_server):
    stages = [{"seconds": 0.7, "from": 0}, {"seconds": 0.2, "from": 400_000},
              {"seconds": 1.6, "from": 0}]
    server = null_server()
    process = start_load(bench, load(sessions=16, threads=1, rate_stage=stages), server)
    server.send_signal(signal.SIGSTOP)
    time.sleep(1)
    server.send_signal(signal.SIGCONT)
    report = process.finish().expect(0).json
    assert report["ops"] == 80_000
    # Only those that found room at once can be late, as they are on a busy machine.
    assert report["client"]["late_share"] <= 16 * 1024 / 80_000


@pytest.mark.punctual
def test_a_few_late_sends_of_a_nearly_idle_client_bring_no_advice(bench, null_server):
    process = start_load(bench, load(rate=500, timelimit=2), null_server())
    result = starve(process, 0.012, 0.1).expect(0)
    client = result.json["client"]
    assert client["late_share"] > 0.05
    if client["busy_share"] < 0.5:  # on a busy machine it may really lack a core
        assert "raise --threads" not in result.stderr
        assert client["saturated"] == (max(client["late_share"], client["stalled_share"]) >= 0.25)
