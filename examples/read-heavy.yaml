# Mostly reads of small nodes, a few of them hot, as in service discovery or a config store.
# Run it with:
#   keeper-bench --config examples/read-heavy.yaml --hosts HOST:PORT
# It deletes /keeper-bench-read-heavy before and after the run, and touches nothing else.
name: read-heavy

concurrency: 32
pipeline_depth: 4
warmup_seconds: 1
timelimit: 10

connections:
  host: "localhost:9181"
  sessions: 16

setup:
  node:
    name: keeper-bench-read-heavy
    node:
      repeat: 100
      name: {random_string: {size: 8}}
      tag: services
      node:
        repeat: 20
        name: {random_string: {size: 12}}
        data: {random_string: {size: {min_value: 100, max_value: 1000}}}
        tag: entries

generator:
  requests:
    get:
      weight: 70
      path: {tagged: entries}
      zipf: 0.99 # the 20 hottest of the 2000 get over 40% of the reads
    exists:
      weight: 15
      path: {tagged: entries}
    list:
      weight: 10
      path: {tagged: services}
    set:
      weight: 5
      path: {tagged: entries}
      zipf: 0.99 # the same nodes are hot
      data: {random_string: {size: {min_value: 100, max_value: 1000}}}
