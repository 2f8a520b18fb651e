# A mixed workload on a small tree. Run it with:
#   keeper-bench --config examples/example.yaml --hosts HOST:PORT
# It deletes /keeper-bench-example before and after the run, and touches nothing else.
name: example

concurrency: 16 # workers
pipeline_depth: 2 # requests that each worker keeps in flight
warmup_seconds: 2 # not measured
timelimit: 4 # seconds

connections:
  host: "localhost:9181"
  sessions: 8

setup:
  node:
    name: keeper-bench-example
    node:
      name: items
      node:
        repeat: 1000
        name: {random_string: {size: 12}}
        data: {random_string: {size: {min_value: 50, max_value: 500}}}
    node:
      name: queue

generator:
  requests:
    get:
      weight: 60
      path: {children_of: /keeper-bench-example/items}
      watch_probability: 0.05
    list:
      weight: 5
      path: /keeper-bench-example/queue
    set:
      weight: 15
      path: {children_of: /keeper-bench-example/items}
      data: {random_string: {size: 200}}
    create: # also removes, to hold the queue near 100 nodes
      weight: 15
      path: /keeper-bench-example/queue
      name_length: 10
      keep_count: 100
    multi:
      weight: 5
      size: {min_value: 2, max_value: 10}
      get:
        path: {children_of: /keeper-bench-example/items}
