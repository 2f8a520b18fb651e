"""How a process learns that it is a shard, and what it then refuses."""

import pytest

from harness import CHECKOUT
from sharding import finish, workload

SRUN = {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2", "SLURM_NTASKS": "2",
        "SLURM_JOB_ID": "77", "SLURM_STEP_ID": "3"}
SBATCH = {"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_JOB_ID": "77"}
MPIRUN = {"OMPI_COMM_WORLD_RANK": "2", "OMPI_COMM_WORLD_SIZE": "3", "PMIX_NAMESPACE": "9001"}
MPICH = {"PMI_RANK": "3", "PMI_SIZE": "4"}
POD = {"JOB_COMPLETION_INDEX": "1", "KEEPER_BENCH_SHARDS": "2"}
LOG = ("--input-request-log", CHECKOUT / "examples/requests.tsv")


@pytest.mark.parametrize("env, words, expected", [
    (SRUN, (), (1, 2, "77.3")),
    (POD, (), (1, 2, "default")),
    ({**POD, "KEEPER_BENCH_RUN_ID": "job"}, (), (1, 2, "job")),
    ({**SRUN, **MPIRUN}, (), (2, 3, "9001")),
    ({**SRUN, "KEEPER_BENCH_RUN_ID": "job"}, ("--run-id", "flag"), (1, 2, "flag")),
    (SRUN, ("--shard", "4/5"), (4, 5, "77.3")),
    (MPICH, (), (3, 4, "default")),
    ({**SRUN, **MPICH}, (), (3, 4, "77.3")),
], ids=["srun", "pod", "pod-id", "mpirun-in-srun", "run-id", "shard", "pmi", "pmi-in-srun"])
def test_a_shard_knows_its_place(bench, double, env, words, expected):
    shard = bench.run(workload(), *words, "--shard-timeout", 0.01, "--output", "-", "-h",
                      double.host, env=env).expect(1).json["shard"]
    assert (shard["index"], shard["count"], shard["run_id"]) == expected


@pytest.mark.parametrize("env, index", [(SRUN, "SLURM_PROCID"), (POD, "JOB_COMPLETION_INDEX")])
def test_tasks_find_each_other_by_their_variables_alone(bench, shards, double, env, index):
    config = bench.write("c.yaml", workload(iterations=11, output={"file": {"path": "r.json"}}))
    finish([bench.start(config, "-h", double.host, env={**env, index: value}) for value in "01"])
    assert shards.merge().expect(0).json["ops"] == 11


@pytest.mark.parametrize("env, words", [
    (SBATCH, ()),
    ({**SRUN, "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}, ()),
    ({"PMI_RANK": "0", "PMI_SIZE": "1"}, ()),
    (SRUN, ("--shard", "none")),
    ({"JOB_COMPLETION_INDEX": "1"}, ()),
], ids=["sbatch", "only-task", "only-rank", "none", "pod-without-count"])
def test_some_tasks_run_alone(bench, double, env, words):
    run = bench.measure(double, workload(iterations=10), *words, env=env)
    assert run.json["ops"] == 10 and "shard" not in run.json
    assert ("KEEPER_BENCH_SHARDS is not" in run.stderr) == ("JOB_COMPLETION_INDEX" in env)


@pytest.mark.parametrize("env, words, message", [
    *(({}, ("--shard", place), "expected I/N") for place in ("2/2", "1", "-1/2", "0/0", "0/1025")),
    ({}, ("--run-id", "x"), "--run-id needs --shard"),
    (POD, ("--run-id", "x" * 257), "at most 256 bytes"),
    ({**POD, "JOB_COMPLETION_INDEX": "2"}, (), "JOB_COMPLETION_INDEX is '2'"),
    (POD, ("--shard-timeout", 0), "above 0"),
    (POD, ("-i", 1), "total of all 2 shards"),
    (POD, ("--threshold", "p99<=1s"), "needs --output"),
    (SRUN, ("--find-max-rate", "--threshold", "p99<=1s"), "SLURM_PROCID makes this a shard"),
    (POD, (*LOG, "--setup-nodes-snapshot-path", "out"), "snapshot cannot be sharded"),
])
def test_what_cannot_shard_is_refused_before_connecting(bench, double, env, words, message):
    assert message in bench.run(workload(), *words, "-h", double.host, env=env).expect(2).stderr
    assert double.connections == []
