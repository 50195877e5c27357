"""Benchmark the engines against scikit-learn, a python-weka-wrapper3 loop, and one `java` command per seed.

Usage: kmeans.py [matrices] [sparse] [mixed] [weka]

A slow baseline runs only the first few seeds, and its time is extrapolated to all of them.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from matrices import compute_full_matrix, load_newsgroups, select_query_by_size
from scipy.sparse import issparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import maxabs_scale, minmax_scale
from timing import format_seconds, get_corpus_archive, measure_best_time, print_header, print_row

import wekabridge as wb
from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.engines import ENGINES, EngineInput
from wekabridge.java.command import ADD_CLUSTER
from wekabridge.java.runtime import JVM_OPTIONS, find_runtime

load_newsgroups = cache(load_newsgroups)


def time_call(function):
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def time_wrapper_loop(path, n_clusters, seed_count):
    """Return seconds per seed and assignments of the wrapper manual's loop, excluding JVM start-up and loading."""
    import weka.core.jvm
    from weka.clusterers import Clusterer as WrappedClusterer
    from weka.core.converters import Loader

    os.environ.update(find_runtime().build_environment())  # The baseline uses the same Java runtime.
    weka.core.jvm.start(logging_level=logging.ERROR)
    data = Loader("weka.core.converters.ArffLoader").load_file(str(path))

    def run_seed(seed):
        model = WrappedClusterer("weka.clusterers.SimpleKMeans", options=["-N", str(n_clusters), "-S", str(seed)])
        model.build_clusterer(data)
        return [model.cluster_instance(instance) for instance in data]

    total_time, assignments = time_call(lambda: [run_seed(seed) for seed in range(1, seed_count + 1)])
    return total_time / seed_count, assignments


def time_scikit_learn(values, n_clusters, seed_count):
    """Return seconds per seed for the faster of Lloyd and Elkan, excluding normalisation."""
    normalised = maxabs_scale(values) if issparse(values) else minmax_scale(values)

    def fit_all_seeds(algorithm):
        for seed in range(1, seed_count + 1):
            options = {"init": "random", "n_init": 1, "tol": 0, "max_iter": 500, "random_state": seed}
            KMeans(n_clusters, algorithm=algorithm, **options).fit(normalised)

    return (
        min(
            measure_best_time(lambda algorithm=algorithm: fit_all_seeds(algorithm), 1)
            for algorithm in ("lloyd", "elkan")
        )
        / seed_count
    )


def time_fast_engine(values, n_clusters, seed_count, repeats=3):
    """Return seconds for all seeds, including preprocessing."""
    wb.kmeans(values, n_clusters, seed_count, "fast", max_iterations=1)  # JIT warm-up
    time.sleep(0.3)  # Wait for the baseline's threads to become idle.
    return measure_best_time(lambda: wb.kmeans(values, n_clusters, seed_count, "fast"), repeats)


def compare_with_scikit_learn(name, values, n_clusters, seed_count, baseline_seed_count, *extra_cells, repeats=3):
    fast_time = time_fast_engine(values, n_clusters, seed_count, repeats)
    baseline_time = seed_count * time_scikit_learn(values, n_clusters, baseline_seed_count)
    print_row(
        name,
        n_clusters,
        seed_count,
        format_seconds(fast_time),
        format_seconds(baseline_time),
        f"{baseline_time / fast_time:.1f}x",
        *extra_cells,
    )


def benchmark_matrices(temp_directory):
    print_header("Query matrix", "N", "Seeds", "fast", "scikit-learn", "Ratio")
    for size, baseline_seed_count in ((200, 10), (1500, 5), (5000, 1)):
        selection = select_query_by_size(load_newsgroups(), size)
        for measure in ("euclidean", "ts-ss"):
            name = f"{measure}, {len(selection.rows):,} rows"
            compare_with_scikit_learn(name, compute_full_matrix(selection, measure), 20, 100, baseline_seed_count)


def measure_peak_memory(path, n_clusters):
    """Return the peak RSS of a process that reads `path` and uses all cores. It is independent of the seed count."""
    program = f"""
import wekabridge as wb
wb.kmeans(wb.read_arff({str(path)!r}), {n_clusters}, 8, "fast")
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""
    return f"{int(subprocess.check_output([sys.executable, '-c', program])) * 1024 / 1e9:.2f} GB"


def benchmark_sparse(temp_directory):
    print_header("Sparse vectors", "N", "Seeds", "fast", "scikit-learn", "Ratio", "Peak memory")
    for name, n_clusters, baseline_seed_count in (("classic4", 4, 100), ("webkb4", 4, 50), ("20newsgroups", 20, 4)):
        path = temp_directory / f"{name}.arff"
        wb.export(
            load_newsgroups() if name == "20newsgroups" else get_corpus_archive(name), path, "vectors", with_class=False
        )
        values = wb.read_arff(path).matrix
        wb.kmeans(values[:9], 2, 1, "fast")  # JIT warm-up
        title, peak = f"{name}, {values.shape[0]:,} x {values.shape[1]:,}", measure_peak_memory(path, n_clusters)
        compare_with_scikit_learn(title, values, n_clusters, 100, baseline_seed_count, peak, repeats=1)


def benchmark_mixed(temp_directory):
    """Use census-like data: six numeric and eight nominal attributes, correlated, with 2% missing values."""
    rng, row_count = np.random.default_rng(0), 50_000
    groups, label_counts = rng.integers(0, 12, row_count), (2, 5, 6, 7, 8, 14, 16, 41)
    columns = list((rng.normal(size=(12, 6))[groups] + rng.normal(size=(row_count, 6))).round(2).T)
    for label_count in label_counts:
        group_labels = rng.integers(0, label_count, 12)[groups]
        columns.append(np.where(rng.random(row_count) < 0.4, group_labels, rng.integers(0, label_count, row_count)))
    values = np.where(rng.random((row_count, 14)) < 0.02, np.nan, np.column_stack(columns))
    attributes = [wb.Attribute(f"x{index}") for index in range(6)]
    attributes += [wb.Attribute(f"of{n}", "nominal", tuple(f"v{label}" for label in range(n))) for n in label_counts]
    table = wb.Table("mixed", attributes, values)
    wb.write_arff(temp_directory / "mixed.arff", table)
    fast_time = time_fast_engine(table, 8, 100)
    baseline_time, expected = time_wrapper_loop(temp_directory / "mixed.arff", 8, 3)
    assert np.array_equal(wb.kmeans(table, 8, 3, "fast").assignments, expected)
    print_header("Table", "N", "Seeds", "fast", "Wrapper loop", "Ratio")
    print_row(
        "50,000 x 14, mixed",
        8,
        100,
        format_seconds(fast_time),
        format_seconds(100 * baseline_time),
        f"{100 * baseline_time / fast_time:,.0f}x",
    )


def benchmark_weka(temp_directory):
    path, runtime = temp_directory / "matrix.arff", find_runtime()
    values = compute_full_matrix(select_query_by_size(load_newsgroups(), 1500), "ts-ss")
    wb.write_arff(path, values)
    runs = ENGINES["bridge"](EngineInput(values.shape, path=path), Clusterer(20), range(1, 11), None)
    bridge_time, actual = time_call(lambda: [assignments for _, assignments in runs])
    wrapper_time, expected = time_wrapper_loop(path, 20, 4)
    assert np.array_equal(actual[:4], expected)
    command = [runtime.java, JVM_OPTIONS[0], "-classpath", runtime.jar, ADD_CLUSTER]
    command += ["-i", path, "-o", temp_directory / "out", "-W", Clusterer(20).format_specification(1)]
    command_time = time_call(lambda: subprocess.run(command, check=True, capture_output=True))[0]
    print_header("Time a seed", "fast", "bridge", "Wrapper loop", "`java` command")
    print_row(
        f"ts-ss, {len(values):,} rows",
        *map(format_seconds, (time_fast_engine(values, 20, 100) / 100, bridge_time / 10, wrapper_time, command_time)),
    )


if __name__ == "__main__":
    benchmarks = {
        "matrices": benchmark_matrices,
        "sparse": benchmark_sparse,
        "mixed": benchmark_mixed,
        "weka": benchmark_weka,
    }
    with tempfile.TemporaryDirectory() as directory:
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(directory))
