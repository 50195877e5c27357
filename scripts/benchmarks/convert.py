"""Benchmark `wekabridge convert` on large and wide CSV files against pandas with liac-arff. Usage: convert.py [MB]"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from timing import format_seconds, print_header, print_row

MEGABYTES = int(sys.argv[1]) if len(sys.argv) > 1 else 100
# The baseline needs about 15 times the file size in memory, so its input is limited to this size.
MAX_BASELINE_MEGABYTES = 200

WRITE_CSV_SCRIPT = """
import sys, numpy as np, polars as pl
kind, size, path = sys.argv[1], float(sys.argv[2]) * 1e6, sys.argv[3]
rng = np.random.default_rng(0)
words = np.array(["red", "light blue", "green", "ochre", "deep purple"])

def generate_chunk(rows_written):
    if kind.startswith("wide"):
        shape = 100, 5000
        cells = rng.choice(words, shape) if "nominal" in kind else rng.normal(size=shape).round(4)
        return pl.DataFrame(cells, [f"c{index}" for index in range(5000)], orient="row")
    row_count = 20_000
    columns = {"id": np.arange(rows_written, rows_written + row_count)}
    columns |= {f"n{index}": rng.normal(size=row_count).round(2 + index) for index in range(6)}
    columns |= {f"c{index}": rng.choice(words, row_count) for index in range(3)}
    frame = pl.DataFrame(columns)
    if kind != "plain":
        frame = frame.with_columns(note=pl.format('Order {}, in "{}" and {}', "id", "c0", "c1"))
    return frame

with open(path, "wb") as file:
    rows_written = 0
    while file.tell() < size and not (kind.startswith("wide") and rows_written >= size / 37e3):
        frame = generate_chunk(rows_written)
        quote_style = "always" if kind == "all quoted" else "necessary"
        frame.write_csv(file, include_header=not rows_written, quote_style=quote_style)
        rows_written += len(frame)
"""
BASELINE_SCRIPT = """
import sys, arff, pandas as pd
frame = pd.read_csv(sys.argv[1])

def infer_type(cells):
    if cells.dtype.kind in "if":
        return "NUMERIC"
    return sorted(labels) if len(labels := cells.unique()) <= 1000 else "STRING"

attributes = [(name, infer_type(cells)) for name, cells in frame.items()]
with open(sys.argv[2], "w") as file:
    arff.dump({"relation": "r", "attributes": attributes, "data": frame.to_numpy().tolist()}, file)
"""
WRITE_SPARSE_SCRIPT = """
import sys, scipy.sparse, wekabridge as wb
wb.write_arff(sys.argv[1], scipy.sparse.random_array((20_000, 50_000), density=0.002, format="csr", rng=0))
"""


class ResourceUsage(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_gigabytes: float

    def __str__(self):
        wall, cpu = format_seconds(self.wall_seconds), format_seconds(self.cpu_seconds)
        return f"{wall} ({cpu} of CPU), {self.peak_gigabytes:.2f} GB"


def run_python(*arguments):
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return ResourceUsage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)


def main(directory):
    source, target = directory / "in.csv", directory / "out.arff"

    def measure_convert(kind, megabytes):
        run_python("-c", WRITE_CSV_SCRIPT, kind, megabytes, source)
        return run_python("-m", "wekabridge", "convert", source, target), source.stat().st_size / 1e6

    print_header("CSV file", "wekabridge", "pandas with liac-arff", "Speed-up for each MB")
    for kind in ("plain", "some quoted", "all quoted"):
        usage, size = measure_convert(kind, MEGABYTES)
        if MEGABYTES > MAX_BASELINE_MEGABYTES:
            run_python("-c", WRITE_CSV_SCRIPT, kind, MAX_BASELINE_MEGABYTES, source)
        baseline, baseline_size = run_python("-c", BASELINE_SCRIPT, source, target), source.stat().st_size / 1e6
        ratio = baseline.wall_seconds / baseline_size / (usage.wall_seconds / size)
        print_row(f"{size:,.0f} MB, {kind}", usage, f"{baseline} on {baseline_size:,.0f} MB", f"{ratio:.1f}x")

    print_header("5,000 columns", "Numeric", "Nominal", "Ratio")
    numeric, nominal = (measure_convert(kind, MEGABYTES / 4)[0] for kind in ("wide numeric", "wide nominal"))
    print_row("CSV to ARFF", numeric, nominal, f"{nominal.wall_seconds / numeric.wall_seconds:.1f}x")

    print_header("Sparse ARFF, 20,000 by 50,000 with 2 million values", "wekabridge")
    run_python("-c", WRITE_SPARSE_SCRIPT, target)
    print_row("read_arff", run_python("-c", "import sys, wekabridge; wekabridge.read_arff(sys.argv[1])", target))


if __name__ == "__main__":
    with TemporaryDirectory() as temp_directory:
        main(Path(temp_directory))
