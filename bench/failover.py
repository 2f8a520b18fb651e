"""The section on how soon many sessions are back after a failure."""

import itertools
import time
from typing import Callable

from programs import BenchError, Json, Programs
from servers import ZooKeeper, running_ensemble
from table import Targets, print_table

SESSIONS, RESUME_SECONDS = 1000, 2
RUN_SECONDS = 12
PLACEMENT_STEP_SECONDS = 0.1  # a result may date a change of sessions this much too early


def seconds_until_all_open(result: Json) -> float:
    """From the start of the measurement to the last change after which all sessions were open."""
    histories = [endpoint["open_sessions"] for endpoint in result["endpoints"]]
    if sum(history[-1]["sessions"] for history in histories) != SESSIONS:
        raise BenchError("some sessions never came back")
    last: float = max(change["from_seconds"] for change in itertools.chain(*histories))
    return last + PLACEMENT_STEP_SECONDS


def resume_all(programs: Programs, targets: Targets, label: str, servers: list[ZooKeeper],
               fail_and_return: Callable[[], None]) -> list[str]:
    returned_at: list[float] = []

    def on_log(log: str, _: float) -> None:
        if not returned_at and "\nPrepared\n" in log:
            time.sleep(1)
            fail_and_return()
            returned_at.append(time.time())

    shares = [len(range(index, SESSIONS, len(servers))) for index in range(len(servers))]
    result = programs.run_ours({
        "rate": 1000, "timelimit": RUN_SECONDS, "continue_on_error": True,
        "connections": {"connection": [{"host": server.host, "sessions": share}
                                       for server, share in zip(servers, shares)]},
        "generator": {"requests": {"get": {"path": "/"}}},
    }, on_log).result
    if result["sessions"]["resumed"] < SESSIONS or result["sessions"]["lost"]:
        raise BenchError(f"not all sessions were resumed: {result['sessions']}")
    seconds = result["timestamp"] / 1000 + seconds_until_all_open(result) - returned_at[0]
    return [label, f"{seconds:.2f}", *targets.at_most(seconds, RESUME_SECONDS)]


def restart(server: ZooKeeper) -> None:
    server.kill()
    server.start()


def kill_leader(members: list[ZooKeeper]) -> None:
    leader = next(member for member in members if member.mode() == "leader")
    leader.kill()
    deadline = time.monotonic() + RUN_SECONDS
    while not any(member.mode() == "leader" for member in members):
        if time.monotonic() > deadline:
            raise BenchError("no leader was elected")
        time.sleep(0.02)


def failover(programs: Programs, targets: Targets) -> None:
    with running_ensemble(programs.scratch / "ensemble") as members:
        rows = [resume_all(programs, targets, "the leader of three is killed", members,
                           lambda: kill_leader(members))]
    with ZooKeeper(programs.scratch / "alone") as server:
        rows.append(resume_all(programs, targets, "a lone server is restarted", [server],
                               lambda: restart(server)))
    print_table(f"Failover: seconds from the service's return until {SESSIONS:,} sessions are "
                "resumed", ["one run each", "measured", "target", ""], rows)
