#!/usr/bin/env bash
# Does what this batch still lacks, and exits non-zero unless all of it is then done.
# Usage: run.sh [--jobs N]
# JAVA, WEKA_JAR and WEKA_HEAP (such as 4g) override the java command, weka.jar and Java's heap.
set -u

# Paths are made absolute while the caller's working folder still gives them their meaning.
case $0 in
  /*) folder=${0%/*} ;;
  */*) folder=$PWD/${0%/*} ;;
  *) folder=$PWD ;;
esac
case ${JAVA:-} in [!/]*/*) export JAVA="$PWD/$JAVA" ;; esac
case ${WEKA_JAR:-} in [!/]*) export WEKA_JAR="$PWD/$WEKA_JAR" ;; esac

fail() {
  echo "$*" >&2
  exit 1
}

# Sets `missing` to the numbers of the tasks that are not done, and `count` to how many there are.
find_missing() {
  missing=$("$BASH" "$folder/task.sh" --missing) || exit 1
  count=$(grep -c . <<<"$missing")
}

begin() {
  rm -f "$folder/logs/setup.log"
  find_missing
  echo "$count of 2 tasks to do." >&2
}

# One job a core, or as many as the memory holds.
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)
room=$({ awk '$1 == "MemAvailable:" { print $2 * 1024 }' /proc/meminfo || sysctl -n hw.memsize; } 2>/dev/null |
  awk -v cores="$cores" '{ n = int($1 / 1048576 / 896) } END { if (!NR || n > cores) n = cores; print (n ? n : 1) }')
jobs=${JOBS:-}

trap 'kill -TERM $(jobs -p) 2>/dev/null; wait; echo "Stopped. Run this again to continue." >&2; exit 130' INT TERM HUP

case $#:${1:-} in
  0:) ;;
  2:-j | 2:--jobs) jobs=$2 ;;
  1:--jobs=?*) jobs=${1#--jobs=} ;;
  1:-j?*) jobs=${1#-j} ;;
  *) fail "Usage: run.sh [--jobs N]" ;;
esac
case ${jobs:=$room} in 0* | *[!0-9]*) fail "The number of jobs must be 1 or more, not $jobs." ;; esac

begin
# Dealt out in turn: neighbouring tasks cost about the same.
for ((worker = 0; worker < jobs && worker < count; worker++)); do
  read -r -a share <<<"$(awk -v jobs="$jobs" -v worker="$worker" '(NR - 1) % jobs == worker { printf "%s ", $1 }' <<<"$missing")"
  WEKABRIDGE_PARENT=$$ "$BASH" "$folder/task.sh" "${share[@]}" &
done
wait

find_missing
[ "$count" -eq 0 ] ||
  fail "INCOMPLETE: $count of 2 tasks are not done. See logs/ or 'wekabridge collect', then run this again."
rm -rf "$folder/outputs/.scratch"
echo "All 4 runs are done. Score them with 'wekabridge collect'."
