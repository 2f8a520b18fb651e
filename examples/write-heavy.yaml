# Mostly writes, which load the log, the disk and the quorum. The tree keeps its size.
# Run it with:
#   keeper-bench --config examples/write-heavy.yaml --hosts HOST:PORT
# It deletes /keeper-bench-write-heavy before and after the run, and touches nothing else.
name: write-heavy

concurrency: 32
pipeline_depth: 4 # servers commit in batches, so writes in flight raise the rate
warmup_seconds: 1
timelimit: 10

connections:
  host: "localhost:9181"
  sessions: 16

setup:
  node:
    name: keeper-bench-write-heavy
    node:
      name: state
      node:
        repeat: 1000
        name: {random_string: {size: 12}}
        tag: state
    node:
      name: tasks

generator:
  requests:
    set:
      weight: 45
      path: {tagged: state}
      data: {random_string: {size: {min_value: 100, max_value: 2000}}}
    create: # also removes, to hold the tasks near 2000 nodes
      weight: 35
      path: /keeper-bench-write-heavy/tasks
      name_length: 16
      data: {random_string: {size: 200}}
      keep_count: 2000
    multi: # one transaction of several sets
      weight: 10
      size: {min_value: 2, max_value: 8}
      set:
        path: {tagged: state}
        data: {random_string: {size: 100}}
    get:
      weight: 10
      path: {tagged: state}
