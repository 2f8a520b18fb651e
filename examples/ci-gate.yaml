# A gate for CI: a fixed load that exits 3 if the server has become too slow.
#   keeper-bench --config examples/ci-gate.yaml --hosts HOST:PORT --output result.json
# It deletes /keeper-bench-gate before and after the run.
name: CI gate

rate: 2000 # requests a second, whatever the server does
warmup_seconds: 5
timelimit: 30
continue_on_error: true # error_rate judges the failures
report_delay: 10

threshold:
  - read.p99<=50ms
  - write.p99<=100ms
  - rps>=1900
  - error_rate<=0.1%

connections:
  host: "localhost:9181"
  sessions: 8

setup:
  node:
    name: keeper-bench-gate
    node:
      repeat: 1000
      name: {random_string: {size: 12}}
      data: {random_string: {size: 200}}

generator:
  seed: 1 # the same tree and requests on every run
  requests:
    get:
      weight: 80
      path: {children_of: /keeper-bench-gate}
    set:
      weight: 20
      path: {children_of: /keeper-bench-gate}
      data: {random_string: {size: 200}}
