# Many sessions watch a few nodes, so that each write notifies most of them.
# Run it with:
#   keeper-bench --config examples/watch-fan-out.yaml --hosts HOST:PORT
# It deletes /keeper-bench-watch-fan-out before and after the run, and touches nothing else.
name: watch-fan-out

concurrency: 48
warmup_seconds: 1
timelimit: 10

connections:
  host: "localhost:9181"
  sessions: 48 # by default ZooKeeper takes 60 from one address

setup:
  node:
    name: keeper-bench-watch-fan-out
    node:
      repeat: 4
      name: {random_string: {size: 8}}
      data: {random_string: {size: 100}}
      tag: watched

generator:
  requests:
    get: # a watch fires once, so it takes many reads to set them all again
      weight: 200
      path: {tagged: watched}
      watch_probability: 1
    set:
      weight: 1
      path: {tagged: watched}
      data: {random_string: {size: 100}}
