# How many requests a second can the cluster take while 99% are answered within 20 ms?
#   keeper-bench --config examples/capacity-search.yaml --hosts HOST:PORT
# It takes about a dozen steps, and deletes /keeper-bench-capacity before and after them.
name: capacity search

find_max_rate: true
rate: 1000 # of the first step
arrival: poisson # independent callers
warmup_seconds: 2 # for each step, as is the time limit
timelimit: 10
threshold: p99<=20ms

connections:
  host: "localhost:9181"
  sessions: 16

setup:
  node:
    name: keeper-bench-capacity
    node:
      repeat: 1000
      name: {random_string: {size: 12}}
      data: {random_string: {size: 200}}

generator:
  requests:
    get:
      weight: 80
      path: {children_of: /keeper-bench-capacity}
    set:
      weight: 20
      path: {children_of: /keeper-bench-capacity}
      data: {random_string: {size: 200}}
