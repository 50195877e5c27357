"""Benchmark `cluster` with a range of N against an equivalent scikit-learn script, each as a separate process.

Usage: cluster_range.py [ROW_COUNT_FACTOR]

Both read a CSV file, scale it, run k-means with random initialisation for each N and seed, compute every run's squared
error and silhouette (on at most 3,000 rows), select a run, and write the rows with their clusters.

The second table compares the default engine with the faster of `fast` and `bridge`, with Numba's cache empty and warm.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import format_seconds, measure_best_time, print_header, print_row

BASELINE_SCRIPT = """
import sys
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.preprocessing import minmax_scale

rows = pd.read_csv("rows.csv")
points = minmax_scale(rows)
sample = np.random.default_rng(0).permutation(len(points))[:3000]
distances = pairwise_distances(points[sample])
best = []
for n_clusters in range(2, 9):
    runs = [KMeans(n_clusters, init="random", n_init=1, max_iter=500, tol=0, random_state=seed).fit(points)
            for seed in range(int(sys.argv[1]))]
    scores = [silhouette_score(distances, run.labels_[sample], metric="precomputed") for run in runs]
    index = np.argmin([run.inertia_ for run in runs])
    best.append((scores[index], runs[index].labels_))
rows["cluster"] = max(best, key=lambda pair: pair[0])[1]
print(rows.groupby("cluster").mean(), rows["cluster"].value_counts())
rows.to_csv("baseline.csv", index=False)
"""


def write_blobs(directory, rng, row_count, column_count):
    points = rng.normal(size=(row_count, column_count))
    points += rng.normal(0, 2, (5, column_count))[rng.integers(5, size=row_count)]
    pl.DataFrame(points.round(4)).write_csv(Path(directory) / "rows.csv")


def time_engine(directory, is_warm, *options):
    """Return the duration of `cluster -N 2-8`, and the engine that it reports."""
    command = [sys.executable, "-m", "wekabridge", "cluster", "rows.csv", "-N", "2-8", "--json", *options]
    cache_directory = Path(directory) / "cache" if is_warm else tempfile.mkdtemp(dir=directory)
    environment, outputs = os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)}, []

    def run_command():
        outputs.append(subprocess.run(command, cwd=directory, env=environment, check=True, capture_output=True).stdout)

    return measure_best_time(run_command, 2 if is_warm else 1), json.loads(outputs[-1])["engine"]


def compare_engines(scale):
    rng = np.random.default_rng(6)
    print_header("Rows", "Cache", "fast", "bridge", "Default", "Its engine", "Default / faster (target: 1.5)")
    for row_count, column_count in ((150, 4), (1_000, 10), (2_500, 10), (5_000, 12)):
        row_count = int(row_count * scale)
        with tempfile.TemporaryDirectory() as directory:
            write_blobs(directory, rng, row_count, column_count)
            for is_warm in (False, True):
                times = [time_engine(directory, is_warm, "--engine", engine)[0] for engine in ("fast", "bridge")]
                default_time, engine = time_engine(directory, is_warm)
                cells = "warm" if is_warm else "empty", *map(format_seconds, [*times, default_time]), engine
                print_row(f"{row_count:,} x {column_count}", *cells, f"{default_time / min(times):.2f}")


def compare_with_scikit_learn(scale):
    rng = np.random.default_rng(5)
    print_header("Rows", "Seeds", "Engine", "wekabridge", "scikit-learn", "Ratio")
    for row_count, column_count, seed_count, engines in (
        (300, 6, 100, "fast bridge"),
        (5_000, 12, 10, "fast"),
        (100_000, 10, 5, "fast"),
    ):
        row_count = int(row_count * scale)
        with tempfile.TemporaryDirectory() as directory:
            write_blobs(directory, rng, row_count, column_count)

            def time_command(*arguments):
                command = [sys.executable, *map(str, arguments)]
                return measure_best_time(
                    lambda: subprocess.run(command, cwd=directory, check=True, capture_output=True), 2
                )

            baseline_time = time_command("-c", BASELINE_SCRIPT, seed_count)
            for engine in engines.split():
                options = "-N", "2-8", "--seeds", seed_count, "--engine", engine, "--out", "clusters.csv"
                wekabridge_time = time_command("-m", "wekabridge", "cluster", "rows.csv", *options)
                print_row(
                    f"{row_count:,} x {column_count}",
                    seed_count,
                    engine,
                    format_seconds(wekabridge_time),
                    format_seconds(baseline_time),
                    f"{baseline_time / wekabridge_time:.1f}x",
                )


if __name__ == "__main__":
    for print_table in (compare_with_scikit_learn, compare_engines):
        print_table(float(sys.argv[1]) if sys.argv[1:] else 1)
