#!/usr/bin/env bash
# Does what this batch still lacks, and exits non-zero unless all of it is then done.
# Usage: run.sh [--jobs N]
# WEKABRIDGE overrides the wekabridge command.
set -u

# Paths are made absolute while the caller's working folder still gives them their meaning.
case $0 in
  /*) folder=${0%/*} ;;
  */*) folder=$PWD/${0%/*} ;;
  *) folder=$PWD ;;
esac
case ${TMPDIR:-} in [!/]*) export TMPDIR="$PWD/$TMPDIR" ;; esac
case ${WEKABRIDGE:-} in [!/]*/*) export WEKABRIDGE="$PWD/$WEKABRIDGE" ;; esac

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
  # Only wekabridge can tell which runs are stored, so every task looks for itself.
  rm -f "$folder"/outputs/task*.done
  find_missing
  echo "$count of 2 tasks to do." >&2
}

jobs=${JOBS:-}
# Prints the cores, and the tasks that the memory holds, within the limits of the machine, container and Slurm job.
limits() (
  unset OMP_NUM_THREADS OMP_THREAD_LIMIT # nproc would obey these, but they are about threads within one program.
  awk -v cores="$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)" \
    -v memory="$(sysctl -n hw.memsize 2>/dev/null)" -v task=768 '
    function line(file, text) { getline text <file; close(file); return text }
    function entry(file, name, text, word, sum) {
      while ((getline text <file) > 0) if (split(text, word) && word[1] ~ name) sum += word[2]
      close(file)
      return sum + 0
    }
    function limit_cores(quota, period) {
      if (quota > 0 && period > 0 && quota / period < cores) cores = int((quota + period - 1) / period)
    }
    function limit_memory(limit, used) {
      if (used < 0) used = 0
      if (limit > 0 && (memory == "" || limit - used < memory)) memory = limit - used
    }
    function control_group(at, word) {
      split(line(at "/cpu.max") " " line(at "/cpu.cfs_quota_us") " " line(at "/cpu.cfs_period_us"), word)
      limit_cores(word[1] + 0, word[2] + 0)
      limit_memory(line(at "/memory.max") + 0,
        line(at "/memory.current") - entry(at "/memory.stat", "^(in)?active_file$"))
      limit_memory(line(at "/memory.limit_in_bytes") + 0,
        line(at "/memory.usage_in_bytes") - entry(at "/memory.stat", "^total_(in)?active_file$"))
    }
    BEGIN {
      limit_memory(1024 * entry("/proc/meminfo", "^MemAvailable:"), 0)
      while ((getline group <"/proc/self/cgroup") > 0) {
        split(group, part, ":")
        if (part[2] == "") top = ""
        else if (part[2] ~ /(^|,)cpu(,|$)/) top = "/cpu"
        else if (part[2] ~ /(^|,)memory(,|$)/) top = "/memory"
        else continue
        sub(/^[^:]*:[^:]*:/, "", group)
        do { control_group("/sys/fs/cgroup" top group) } while (sub("/[^/]*$", "", group))
      }
      on_node = ENVIRON["SLURM_CPUS_ON_NODE"] + 0
      limit_cores(ENVIRON["SLURM_CPUS_PER_TASK"] + 0, 1)
      limit_cores(on_node, 1)
      limit_memory(1048576 * ENVIRON["SLURM_MEM_PER_NODE"], 0)
      limit_memory(1048576 * ENVIRON["SLURM_MEM_PER_CPU"] * (on_node ? on_node : cores), 0)
      fit = memory == "" ? cores : int(memory / 1048576 / task)
      print cores, (fit < 1 ? 1 : fit)
    }'
)
read -r cores fit <<<"$(limits)"
room=$((fit < cores ? fit : cores))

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
export THREADS=${THREADS:-$((jobs > count ? jobs / count : 1))}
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
