# What `keeper-bench -h HOST` runs: four reads to a write, of small nodes, as most applications send.
# As a config, it deletes /keeper-bench-mixed before and after the run, and touches nothing else.
name: mixed

concurrency: 16
warmup_seconds: 1
timelimit: 10

connections:
  host: "localhost:9181"
  sessions: 8

# The keys below refer to these two, so that --set and --sweep can change them in one place.
nodes: 1000
value_size: 200

setup:
  node:
    name: keeper-bench-mixed
    node_items:
      name: items
      node:
        repeat: ${nodes}
        name: {random_string: {size: 12}}
        data: {random_string: {size: "${value_size}"}}
        tag: items
    node_queue:
      name: queue
      node:
        repeat: 100
        name: {random_string: {size: 10}}

generator:
  requests:
    get:
      weight: 65
      path: {tagged: items}
    exists:
      weight: 10
      path: {tagged: items}
    list:
      weight: 5
      path: /keeper-bench-mixed/queue
    set:
      weight: 10
      path: {tagged: items}
      data: {random_string: {size: "${value_size}"}}
    create: # also removes, to hold the queue near its starting size
      weight: 10
      path: /keeper-bench-mixed/queue
      name_length: 10
      data: {random_string: {size: "${value_size}"}}
      keep_count: auto
