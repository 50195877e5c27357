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
case ${JAVA:-} in [!/]*/*) export JAVA="$PWD/$JAVA" ;; esac
case ${WEKA_JAR:-} in [!/]*) export WEKA_JAR="$PWD/$WEKA_JAR" ;; esac
cd "$folder" || exit 1
mkdir -p outputs logs || exit 1

# Work runs in the background, since bash would hold a signal back until a foreground command had ended.
scratch=
stop() {
  trap '' INT TERM HUP
  for child in $(jobs -p); do
    kill -KILL "$child"
    wait "$child"
  done 2>/dev/null
  [ -z "$scratch" ] || rm -f "$scratch".*
  exit 130
}
trap stop INT TERM HUP

stop_if_orphaned() {
  [ -z "${WEKABRIDGE_PARENT:-}" ] || kill -0 "$WEKABRIDGE_PARENT" 2>/dev/null || stop
}

form=column
jar=${WEKA_JAR:-weka.jar}
java_options=(--add-opens=java.base/java.lang=ALL-UNNAMED -Dfile.encoding=UTF-8 -Duser.timezone=UTC -Duser.language=en -Duser.country=US -Djava.awt.headless=true -Dweka.packageManager.loadPackages=false -XX:-UsePerfData -Xms0 -XX:ActiveProcessorCount=1)
temporary=
trap '[ -z "$temporary" ] || rm -rf "$temporary"' EXIT

# The clusterer and its options, for a recipe of runs.txt and a seed.
clusterer() {
  case $1 in
    N4-I500) printf %s 'weka.clusterers.SimpleKMeans -N 4 -A "weka.core.EuclideanDistance -R first-last" -I 500 -S '"$2"'' ;;
  esac
}

checksum() {
  cksum <"$1" | awk '{ print $1 ":" $2 }'
}

# Of the lines of runs.txt on standard input, those without an output that matches its receipt.
undone() {
  local runs
  runs=$(cat)
  [ -n "$runs" ] || return 0
  {
    awk '{ print "outputs/" $2 "-seed" $3 ".arff" }' <<<"$runs" | xargs cksum 2>/dev/null | sed 's/^/file /'
    awk '{ print "outputs/" $2 "-seed" $3 ".ok" }' <<<"$runs" | xargs grep -h '' 2>/dev/null | sed 's/^/receipt /'
    awk '{ print "run", $0 }' <<<"$runs"
  } | awk -v form="$form" '
    $1 == "file" { sum[$4] = $2 ":" $3 }
    $1 == "receipt" && NF == 8 && $8 == "ok" && ($5 == form || $5 == "full") { made[$2] = $3 " " $4 }
    $1 == "run" {
      name = $3 "-seed" $4
      if (made[name] != sum["outputs/" name ".arff"] " " $8 "/" $10) print substr($0, 5)
    }'
}

missing_tasks() {
  [ -s runs.txt ] || { echo "runs.txt is missing. Copy the whole batch folder." >&2 && return 1; }
  undone <runs.txt | awk '!seen[$1]++ { print $1 }'
}

# Sets `java`, `weka_version` and `whole` (where WEKA writes its output), or prints why it cannot.
find_weka() {
  local bundled=/opt/java/bin/java
  java=${JAVA:-${JAVA_HOME:+$JAVA_HOME/bin/java}}
  if [ -z "$java" ]; then
    java=java
    [ ! -x "$bundled" ] || java=$bundled
  fi
  command -v "$java" >/dev/null || { echo "There is no $java. Set JAVA to Java 11 or later." && return 1; }
  [ -f "$jar" ] || { echo "There is no $jar. Set WEKA_JAR to WEKA's jar." && return 1; }
  # A job inherits TMPDIR from the machine that submitted it, so this one may lack that folder.
  [ -d "${TMPDIR:-}" ] || unset TMPDIR
  temporary=$(mktemp -d "${TMPDIR:-/tmp}/wekabridge.XXXXXX") ||
    { echo "Cannot write to ${TMPDIR:-/tmp}. Set TMPDIR to a folder for scratch files." && return 1; }
  export WEKA_HOME="$temporary"
  # A whole output can be too large for /tmp, so without TMPDIR it goes to the batch folder.
  whole=$scratch.whole
  [ -z "${TMPDIR:-}" ] || whole=$temporary/output
  weka_version=3.9.7
  [ "$(checksum "$jar")" != 2728758248:14653641 ] || return 0
  weka_version=$("$java" "${java_options[@]}" -classpath "$jar" weka.core.Version | grep -E '^[0-9][-.0-9A-Za-z]*$')
  [ -n "$weka_version" ] || { echo "$java cannot start WEKA from $jar. Check JAVA and WEKA_JAR." && return 1; }
}

# Prints an AddCluster output with its last attribute alone. Fails unless each of the rows has a cluster, or ? for noise.
cluster_column() {
  [ -s "$1" ] && [ -z "$(tail -c 1 "$1")" ] || return 1
  LC_ALL=C awk -v rows="$2" -v last="$3" '
    !body {
      if ($1 == "@relation") print
      if ($1 == "@attribute") attribute = $0
      if ($1 == "@data") { body = 1; print attribute; print }
      next
    }
    length($0) {
      end = substr($0, length($0) > 99 ? length($0) - 99 : 1)
      sub(/,[{][^{}]*[}]$/, "", end)
      if (substr($0, 1, 1) != "{") sub(/.*,/, "", end)
      else if (end ~ ("[{,]" last " [^,]*[}]$")) { sub(/.* /, "", end); sub(/[}]$/, "", end) }
      else end = "cluster1"  # A sparse row omits the first label.
      if (end !~ /^(cluster[0-9]+|[?])$/) bad = 1
      print end
      count++
    }
    END { exit bad || count != rows }' "$1"
}

complaints() {
  grep -Ev '^(WARNING|(NOTE: )?Picked up|[ 	]+at |java.net.URISyntaxException: .*repCache'\$')' "$1"
}

# The line that says what went wrong, after a space. A failure's log begins with it, and `collect` shows that.
weka_message() {
  complaints "$1" | awk '
    !NF || / version "|[(]build / { next }
    /Exception|Error/ { line = $0; exit }
    line == "" { line = $0 }
    END { if (line != "") print " " line }'
}

# WEKA exits 0 on most failures, so a run is judged by its messages and its rows. Sets `fault` when it fails.
one_run() {
  local name=$1-seed$2 seed=$2 rows=$3 columns=$4 heap=${WEKA_HEAP:-$5} input=$6 file=arff/$7.arff recipe=$8
  local java_version
  fault="$file is missing or has been edited. Restore it, or repeat the batch command."
  : >"$scratch.log"
  rm -f "$whole"
  [ "$(checksum "$file")" = "$input" ] || return 1

  LC_ALL=C.UTF-8 "$java" -showversion "${java_options[@]}" "-Xmx$heap" -classpath "$jar" weka.filters.unsupervised.attribute.AddCluster \
    -W "$(clusterer "$recipe" "$seed")" -i "$file" -o "$whole" </dev/null >"$scratch.log" 2>&1 &
  wait "$!" || {
    fault="Java ended with status $?, with a heap of $heap (WEKA_HEAP sets another)."
    ! grep -q 'Unrecognized option' "$scratch.log" || fault="This Java is too old. Set JAVA to Java 11 or later."
    return 1
  }
  fault="WEKA failed:"
  ! complaints "$scratch.log" | grep -Eq '^(Exception in thread|Error|[A-Za-z0-9_.'\$']+(Exception|Error)(:|'\$')|[A-Za-z ]+ options:)' || return 1
  fault="WEKA did not write $rows whole rows. The disk may be full."
  cluster_column "$whole" "$rows" "$columns" >"$scratch.kept" || return 1

  fault="Cannot write to outputs/. The disk may be full."
  [ "$form" = column ] || mv -f "$whole" "$scratch.kept" || return 1
  java_version=$(awk -F '"' '/ version "[^ "]+"/ { print $2; exit }' "$scratch.log")
  echo "$name $(checksum "$scratch.kept") $input/$recipe $form $weka_version ${java_version:-unknown} ok" >"$scratch.ok" &&
    mv -f "$scratch.ok" "outputs/$name.ok" && mv -f "$scratch.kept" "outputs/$name.arff"
}

do_tasks() {
  local runs fault log failed=0 count tried=0 name seed rows columns heap input matrix recipe
  runs=$(awk -v wanted=" $* " 'index(wanted, " " $1 " ")' runs.txt) || return 1
  [ -n "$runs" ] || { echo "There is no task $*." >&2 && return 2; }
  runs=$(undone <<<"$runs")
  [ -n "$runs" ] || return 0
  count=$(grep -c . <<<"$runs")
  mkdir -p outputs/.scratch || return 1
  scratch=outputs/.scratch/$HOSTNAME-$$-$RANDOM
  if ! find_weka >"$scratch.log"; then
    cat "$scratch.log" >&2
    mv -f "$scratch.log" logs/setup.log
    return 1
  fi
  while read -r _ name seed rows columns heap input matrix recipe; do
    stop_if_orphaned
    tried=$((tried + 1))
    log=logs/$name-seed$seed.log
    if one_run "$name" "$seed" "$rows" "$columns" "$heap" "$input" "$matrix" "$recipe"; then
      rm -f "$scratch".* "$log"
      echo "$name, seed $seed: done (run $tried of $count)." >&2
    else
      failed=1
      echo "$fault$(weka_message "$scratch.log")" | cat - "$scratch.log" >"$log"
      echo "$name, seed $seed: $(head -n 1 "$log")" >&2
      rm -f "$scratch".*
    fi
  done <<<"$runs"
  return "$failed"
}

case ${1:-} in
  --missing) missing_tasks ;;
  [1-9]*) do_tasks "$@" ;;
  *) echo "Give task numbers from 1 to 2, or use run.sh." >&2 && exit 2 ;;
esac
