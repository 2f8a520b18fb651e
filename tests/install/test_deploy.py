"""The Kubernetes Job of deploy/, with local processes for its pods."""

import os
import subprocess

import yaml
from harness import CHECKOUT, DEADLINE_SECONDS


def test_the_pods_of_the_job_make_one_run(bench, build_dir, zookeeper):
    config_map, job = yaml.safe_load_all((CHECKOUT / "deploy/job.yaml").read_text())
    spec = job["spec"]
    [container] = spec["template"]["spec"]["containers"]
    config = yaml.safe_load(config_map["data"]["config.yaml"])
    bench.write("config.yaml", {**config, "warmup_seconds": 0, "threshold": "error_rate<=0.1%"})
    command = [word.replace("=/config/", "=") for word in container["command"] + container["args"]]
    command += ["--hosts", zookeeper.host, "--iterations", "200"]
    env = {entry["name"]: entry.get("value", "the-uid") for entry in container["env"]}
    env["PATH"] = f"{build_dir}:{os.environ['PATH']}"
    assert spec["parallelism"] == spec["completions"]

    logs = [bench.folder / f"{index}.log" for index in range(spec["completions"])]
    pods = []
    try:
        for index, path in enumerate(logs):
            with open(path, "wb") as log:
                pods.append(subprocess.Popen(command, cwd=bench.folder, stdout=log,
                                             env={**env, "JOB_COMPLETION_INDEX": str(index)}))
        assert {pod.wait(DEADLINE_SECONDS) for pod in pods} == {0}, logs[0].read_text()
    finally:
        for pod in pods:
            pod.kill()
    assert bench.run(None, "merge", *logs, "--output", "-").expect(0).json["ops"] == 200
