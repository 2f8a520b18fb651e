"""Whom a rate search of a scenario blames. Each search ends after its first step, which misses."""

import pytest
from scripting import run_script, settings

ONE_STEP = ("-c", 30, "--find-max-rate", "--rate", 20, "-t", 1)


def search_lock(bench, double, hold):
    return bench.run(settings(workload="lock"), "--param", f"hold={hold}", *ONE_STEP,
                     "--output", "-", "-h", double.host).expect(3)


@pytest.mark.parametrize("hold, server_delay, limit", [(0.2, 0, "script"), (0, 0.05, "server"),
                                                       (0.05, 0.05, "server")])
@pytest.mark.punctual
def test_a_lock_s_hold_time_is_told_from_a_slow_server(bench, double, hold, server_delay, limit):
    double.delay_seconds = server_delay
    result = search_lock(bench, double, hold)
    search = result.json["search"]
    (step,) = search["steps"]
    assert step["verdict"] == "not_achieved"
    assert step.get("server_idle", False) == (limit == "script")
    # A busy machine may saturate the client, which is then named first.
    assert search["limited_by"] == ("client" if step["saturated"] else limit)
    assert ("the script's sleeps" in result.stderr) == (search["limited_by"] == "script")


@pytest.mark.punctual
def test_a_script_that_waits_for_new_sessions_is_not_blamed(bench, double):
    text = "function iteration(zk) zk:reopen() bench.sleep(bench.now() - began) end"
    result = run_script(bench, double, "local began = bench.now() " + text, *ONE_STEP).expect(3)
    (step,) = result.json["search"]["steps"]
    assert step["verdict"] == "not_achieved" and "server_idle" not in step
