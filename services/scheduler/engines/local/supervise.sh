#!/bin/bash
# supervise.sh RUN_DIR LIMIT_SECONDS GRACE_SECONDS COMMAND...
# Outlives Bursar, so that the time limit holds and the result is kept while Bursar is down. SIGTERM stops the run.
dir=$1 limit=$2 grace=$3
shift 3
stopped=0
trap 'stopped=1; kill -TERM "$job" 2>/dev/null' TERM
echo $$ >"$dir/pid"

started=$EPOCHREALTIME
timeout --kill-after="$grace.001" "$limit" "$@" &
job=$!
exec 3<&-
while wait "$job"; code=$?; kill -0 "$job" 2>/dev/null; do :; done
ended=$EPOCHREALTIME
kill -KILL -- "-$job" 2>/dev/null

echo "$started $ended $code $stopped" >"$dir/result"
