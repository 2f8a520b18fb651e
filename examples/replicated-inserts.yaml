# The kinds of request that inserts into a ReplicatedMergeTree table make. Each is drawn by its
# weight, so they do not come in the order of one insert.
# Run it with:
#   keeper-bench --config examples/replicated-inserts.yaml --hosts HOST:PORT
# It deletes /keeper-bench-replicated-inserts before and after the run, and touches nothing else.
name: replicated-inserts

concurrency: 16
warmup_seconds: 1
timelimit: 10

connections:
  host: "localhost:9181"
  sessions: 4 # a ClickHouse server has one

setup:
  node:
    name: keeper-bench-replicated-inserts
    node: [{name: block_numbers}, {name: blocks}, {name: log}, {name: parts}, {name: queue},
           {name: log_pointer}]

# Each create with keep_count also removes, as the table's clean-up does.
generator:
  requests:
    exists_duplicate: # was this block inserted before? As a rule it was not
      path: /keeper-bench-replicated-inserts/blocks/all_new_hash
    create_block_number: # a lock that the insert holds until it commits
      weight: 2
      path: /keeper-bench-replicated-inserts/block_numbers
      ephemeral: true
      sequential: true
      keep_count: 32
    multi_commit:
      weight: 2
      create_hash:
        path: /keeper-bench-replicated-inserts/blocks
        name_length: 44
        keep_count: 1000
      create_log_entry:
        path: /keeper-bench-replicated-inserts/log
        sequential: true
        data: {random_string: {size: 200}}
        keep_count: 200
        tag: log
      create_part:
        path: /keeper-bench-replicated-inserts/parts
        name_length: 20
        data: {random_string: {size: 100}}
        keep_count: 300

    # The other replicas watch the log, read its entries and copy them to their queues.
    list_log:
      path: /keeper-bench-replicated-inserts/log
      watch_probability: 1
    multi_read_log:
      size: {min_value: 1, max_value: 4}
      get:
        path: {tagged: log}
    multi_enqueue:
      weight: 2
      create:
        path: /keeper-bench-replicated-inserts/queue
        sequential: true
        data: {random_string: {size: 200}}
        keep_count: 64
        tag: queue
      set:
        path: /keeper-bench-replicated-inserts/log_pointer
        data: {random_string: {size: 10}}
    get_queue_entry:
      path: {tagged: queue}
      watch_probability: 0.2
