#!/bin/sh
# Waits for a Kubernetes Job in kubectl's current namespace, saves its pods' logs in a new FOLDER,
# and merges them into result.json and report.html there. The exit code is that of the merge, or 1
# if only the Job failed. KEEPER_BENCH names the program, if it is not on PATH.
set -eu

if [ $# != 2 ]; then
    echo "Usage: $0 JOB FOLDER" >&2
    exit 2
fi
job=$1
folder=$2
mkdir "$folder" # new, so that no log of an earlier run is merged

# 'kubectl wait' cannot wait for one of two conditions.
while :; do
    state=$(kubectl get job "$job" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}')
    case " $state " in
    *" Complete "*) code=0 && break ;;
    *" Failed "*) code=1 && break ;;
    esac
    sleep 2
done
[ "$code" = 0 ] || echo "The Job failed; see 'kubectl describe job $job' and $folder." >&2

pods=$(kubectl get pods -l "batch.kubernetes.io/job-name=$job" -o name)
[ -n "$pods" ] || exit 1
for pod in $pods; do
    kubectl logs "$pod" >"$folder/${pod#pod/}.log" || code=1
done
"${KEEPER_BENCH:-keeper-bench}" merge "$folder"/*.log \
    --output "$folder/result.json" --html "$folder/report.html"
exit "$code"
