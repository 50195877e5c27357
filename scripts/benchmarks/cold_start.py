"""Time commands with an empty Numba cache, against a later run of the same command.

Usage: cold_start.py [run] [table] [corpus]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import format_seconds, measure_best_time, print_header, print_row

COMMANDS = {
    "run": "run sample --engine fast --out results",
    "table": "cluster ../table.csv -N 4 --engine fast",
    "corpus": "cluster sample -N 4 --engine fast",
}


def run_command(command, directory):
    """Run in a new subdirectory of `directory`, so that there are no results to resume."""
    subprocess.run(
        [sys.executable, "-m", "wekabridge", *command.split()],
        cwd=tempfile.mkdtemp(dir=directory),
        env=os.environ | {"NUMBA_CACHE_DIR": str(directory / "numba")},
        check=True,
        capture_output=True,
    )


def benchmark_command(command, directory):
    table = np.random.default_rng(0).normal(size=(5000, 4))
    np.savetxt(directory / "table.csv", table, delimiter=",", header="a,b,c,d", comments="")
    cold_time, warm_time = (measure_best_time(partial(run_command, command, directory), count) for count in (1, 3))
    print_row(f"`{command}`", format_seconds(cold_time), format_seconds(warm_time), f"{cold_time / warm_time:.1f}x")


if __name__ == "__main__":
    print_header("Command", "Empty cache", "Later run", "Ratio")
    for name in sys.argv[1:] or COMMANDS:
        with tempfile.TemporaryDirectory() as temp_directory:
            benchmark_command(COMMANDS[name], Path(temp_directory))
