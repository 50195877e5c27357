"""Benchmark `collect` on 300 runs, relative to the time that WEKA took to execute them.

Usage: collect.py [CORPUS [DIRECTORY]]. DIRECTORY is kept, so that a second call can reuse WEKA's outputs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import format_seconds, get_corpus_archive, print_header, print_row

import wekabridge as wb
from wekabridge.batch import collect, write_batch


def measure_wall_and_cpu_time(function):
    """Return the wall and CPU time in seconds. The CPU time includes child processes."""
    wall_start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    function()
    return time.perf_counter() - wall_start, sum(os.times()[:4]) - cpu_start


def time_batch(corpus, directory):
    """Return the wall and CPU time of run.sh, which are cached in `directory`."""
    cache_path = directory / "seconds.json"
    if not cache_path.exists():
        if (directory / "outputs").exists():
            sys.exit(f"{directory} contains runs that were not timed. Pass a new directory.")
        write_batch(get_corpus_archive(corpus), out=directory, queries=1, seeds=100)
        run_script = partial(subprocess.run, ["bash", directory / "run.sh"], check=True, capture_output=True)
        cache_path.write_text(json.dumps(measure_wall_and_cpu_time(run_script)))
    return json.loads(cache_path.read_text())


def main(corpus, directory):
    weka_wall, weka_cpu = time_batch(corpus, directory)

    def time_first_collect(function):
        shutil.rmtree(directory / "assignments", ignore_errors=True)
        return measure_wall_and_cpu_time(function)

    def run_collect_command(*options):
        command = [sys.executable, "-m", "wekabridge", "collect", directory, *options]
        subprocess.run(command, check=True, capture_output=True)

    plan = wb.Results(directory).store.plan
    print(f"{corpus}: {plan.run_count} runs on matrices of {plan.inputs[0].documents:,} rows.")
    print(f"WEKA took {format_seconds(weka_wall)} on every core, and {format_seconds(weka_cpu)} of CPU.")
    print_header("Collecting", "Time", "Of WEKA's time", "CPU", "Of WEKA's CPU")
    for title, function in {
        "`wekabridge collect`": run_collect_command,
        "`wekabridge collect --no-report`": lambda: run_collect_command("--no-report"),
        "`wb.collect`": lambda: collect(directory),
        "`wb.collect(report=False)`": lambda: collect(directory, report=False),
    }.items():
        wall, cpu = min(time_first_collect(function) for _ in range(3))
        print_row(title, format_seconds(wall), f"{wall / weka_wall:.2%}", format_seconds(cpu), f"{cpu / weka_cpu:.2%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        main(sys.argv[1] if sys.argv[1:] else "classic4", Path(sys.argv[2] if sys.argv[2:] else temp_directory))
