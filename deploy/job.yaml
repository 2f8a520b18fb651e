# One run in four pods, for Kubernetes 1.29 or later. Set the image and the server's address, then:
#   kubectl create -f deploy/job.yaml
#   deploy/collect-job.sh keeper-bench results
#   kubectl delete -f deploy/job.yaml
# The run deletes /keeper-bench-job before and after.
apiVersion: v1
kind: ConfigMap
metadata:
  name: keeper-bench
data:
  config.yaml: |
    name: kubernetes job
    rate: 4000 # all shards together
    warmup_seconds: 5
    timelimit: 60
    report_delay: 10
    continue_on_error: true
    threshold:
      - p99<=100ms
      - error_rate<=0.1%

    connections:
      host: "keeper:9181"
      sessions: 8 # of each shard

    setup:
      node:
        name: keeper-bench-job
        node:
          repeat: 1000
          name: {random_string: {size: 12}}
          data: {random_string: {size: 200}}

    generator:
      requests:
        get:
          weight: 80
          path: {children_of: /keeper-bench-job}
        set:
          weight: 20
          path: {children_of: /keeper-bench-job}
          data: {random_string: {size: 200}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: keeper-bench
spec:
  completionMode: Indexed # gives each pod JOB_COMPLETION_INDEX
  completions: 4 # these two and KEEPER_BENCH_SHARDS must be equal
  parallelism: 4
  # No retries. With backoffLimit: 0, one failure would also delete the other pods and their logs.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 900 # ends a Job whose pods cannot start; raise it for a longer run
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              batch.kubernetes.io/job-name: keeper-bench
      containers:
        - name: keeper-bench
          image: keeper-bench # built from deploy/Dockerfile
          imagePullPolicy: IfNotPresent
          # One stream, so that the log cannot put a message into the middle of the long JSON line.
          command: [sh, -c, 'exec keeper-bench "$@" 2>&1', sh]
          args:
            - --config=/config/config.yaml
            - --output=-
            - --shard-timeout=300 # some nodes may have to pull the image first
            - --threads=1 # as many as the CPUs requested below
          env:
            - name: KEEPER_BENCH_SHARDS
              value: "4"
            - name: KEEPER_BENCH_RUN_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          resources:
            requests: # and no CPU limit: throttling would be measured as latency
              cpu: "1"
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /config}
      volumes:
        - name: config
          configMap: {name: keeper-bench}
