#!/bin/sh
# One shard on each node. The words after the script's name go to keeper-bench:
#   sbatch --nodes=4 deploy/keeper-bench.sbatch --config load.yaml --hosts HOST:PORT
# Submit it from a folder that all nodes share. It leaves result.json and report.html in
# keeper-bench-JOBID/ there. The exit code is that of the merge, or else that of a failed shard.
# KEEPER_BENCH names the program, if it is not on PATH.
#
#SBATCH --job-name=keeper-bench
#SBATCH --output=keeper-bench-%j.log
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --no-requeue
set -eu

program=${KEEPER_BENCH:-keeper-bench}
folder=keeper-bench-$SLURM_JOB_ID
mkdir "$folder"

# Whatever the cluster's defaults: a shard may use all cores of its node, and is not killed before
# its clean-up because another has ended.
code=0
srun --label --cpu-bind=none --kill-on-bad-exit=0 --wait=0 \
    "$program" "$@" --output "$folder/result.json" || code=$?

if [ -e "$folder/result.json" ]; then # a single task is no shard
    "$program" report "$folder/result.json" --html "$folder/report.html"
else
    "$program" merge "$folder"/result.shard-*.json \
        --output "$folder/result.json" --html "$folder/report.html"
fi
exit "$code"
