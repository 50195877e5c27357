#!/usr/bin/env bash
# task.sh N...       does these tasks (1 to 2), and exits non-zero if any run failed
# task.sh --missing  lists the tasks that are not done
set -u

# Paths are made absolute while the caller's working folder still gives them their meaning.
case $0 in
  /*) folder=${0%/*} ;;
  */*) folder=$PWD/${0%/*} ;;
  *) folder=$PWD ;;
esac
case ${TMPDIR:-} in [!/]*) export TMPDIR="$PWD/$TMPDIR" ;; esac
case ${WEKABRIDGE:-} in [!/]*/*) export WEKABRIDGE="$PWD/$WEKABRIDGE" ;; esac
cd "$folder" || exit 1
mkdir -p outputs logs || exit 1

# Work runs in the background, since bash would hold a signal back until a foreground command had ended.
scratch=
stop() {
  trap '' INT TERM HUP
  for child in $(jobs -p); do
    kill -TERM "$child"
    wait "$child"
  done 2>/dev/null
  [ -z "$scratch" ] || rm -f "$scratch".*
  exit 130
}
trap stop INT TERM HUP

stop_if_orphaned() {
  [ -z "${WEKABRIDGE_PARENT:-}" ] || kill -0 "$WEKABRIDGE_PARENT" 2>/dev/null || stop
}

missing_tasks() {
  local task
  for ((task = 1; task <= 2; task++)); do
    [ -f "outputs/task$task.done" ] || echo "$task"
  done
}

do_tasks() {
  local task log failed=0 python=/opt/python/bin/python wekabridge=("${WEKABRIDGE:-wekabridge}")
  [ -n "${WEKABRIDGE:-}" ] || [ ! -x "$python" ] || wekabridge=("$python" -P -m wekabridge)
  set -o pipefail
  for task; do
    stop_if_orphaned
    log=logs/task$task.log
    scratch=logs/.task$task-$HOSTNAME-$$
    echo "Task $task of 2 has begun." >&2
    "${wekabridge[@]}" run --out . --shard "$task/2" --no-arff --no-report --engine fast \
      --jobs "${THREADS:-${SLURM_CPUS_PER_TASK:-1}}" </dev/null 2>&1 >/dev/null | tee "$scratch.log" >&2 &
    if wait "$!"; then
      : >"outputs/task$task.done"
      rm -f "$log"
      echo "Task $task of 2 is done." >&2
    else
      echo "Task $task ended with status $?. $(tail -n 1 "$scratch.log")" | cat - "$scratch.log" >"$log"
      head -n 1 "$log" >&2
      failed=1
    fi
    rm -f "$scratch.log"
  done
  return "$failed"
}

case ${1:-} in
  --missing) missing_tasks ;;
  [1-9]*) do_tasks "$@" ;;
  *) echo "Give task numbers from 1 to 2, or use run.sh." >&2 && exit 2 ;;
esac
