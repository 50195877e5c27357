"""Helpers for all benchmarks: timing, corpus paths and Markdown tables."""

import os
import sys
import time
from pathlib import Path


def measure_best_time(function, repeats=3):
    """Return the duration in seconds of the fastest of `repeats` calls."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations)


def get_data_directory():
    if not os.environ.get("WEKABRIDGE_TEST_DATA"):
        sys.exit("Set WEKABRIDGE_TEST_DATA to a directory whose corpora/ contains the corpus archives.")
    return Path(os.environ["WEKABRIDGE_TEST_DATA"]).resolve()


def get_corpus_archive(name):
    return get_data_directory() / "corpora" / f"{name}.tar.xz"


def format_seconds(duration):
    if duration >= 100:
        return f"{duration:,.0f} s"
    return f"{duration:.3g} s" if duration >= 1 else f"{duration * 1e3:.3g} ms"


def print_header(*columns):
    print("\n| " + " | ".join(columns) + " |\n|" + "---|" * len(columns), flush=True)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
