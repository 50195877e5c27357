"""Time every measure against the fastest of SciPy, scikit-learn and a parallel Numba loop over pynndescent.

Pass measure names to time only those, or "own" to time user-defined matrix functions against direct calls.
Each baseline receives the same float64 rows, and its compile time is excluded.
If no library implements a measure, the baseline is scikit-learn's cosine on the same rows.
"""

import subprocess
import sys
import time
from functools import cache, partial

import numba
import numpy as np
import psutil
from pynndescent import distances, sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from timing import format_seconds, get_corpus_archive, measure_best_time, print_header, print_row

import wekabridge as wb
from wekabridge.clustering.by_measure import cluster_by_measure
from wekabridge.measures import MEASURES
from wekabridge.text import prepare

# The names in SciPy, scikit-learn and pynndescent. Their `jaccard` and `dice` are other measures, on sets.
BASELINE_NAMES = {
    "cosine": ("cosine", "cosine", "cosine"),
    "euclidean": ("euclidean", "euclidean", "euclidean"),
    "manhattan": ("cityblock", "manhattan", "manhattan"),
    "ts-ss": (None, None, "tsss"),
    "pearson": ("correlation", None, "correlation"),
    "kl": (None, None, "symmetric_kl_divergence"),
    "jensen-shannon": ("jensenshannon", None, "jensen_shannon_divergence"),
}
MAX_BASELINE_SECONDS = 3


@cache
def build_dense_loop(function):
    @numba.njit(parallel=True)
    def compute_all_pairs(X):
        result = np.empty((len(X), len(X)))
        for i in numba.prange(len(X)):
            for j in range(len(X)):
                result[i, j] = function(X[i], X[j])
        return result

    return compute_all_pairs


@cache
def build_sparse_loop(function):
    @numba.njit(parallel=True)
    def compute_all_pairs(indptr, indices, values, extra_arguments):
        result = np.empty((len(indptr) - 1, len(indptr) - 1))
        for i in numba.prange(len(result)):
            a = slice(indptr[i], indptr[i + 1])
            for j in range(len(result)):
                b = slice(indptr[j], indptr[j + 1])
                result[i, j] = function(indices[a], values[a], indices[b], values[b], *extra_arguments)
        return result

    def run_sparse_loop(X):
        extra_arguments = (X.shape[1],) if function is sparse.sparse_correlation else ()
        # pynndescent's sparse functions accept only float32.
        return compute_all_pairs(X.indptr, X.indices, X.data.astype(np.float32), extra_arguments)

    return run_sparse_loop


def get_baselines(name, X):
    scipy_name, sklearn_name, pynndescent_name = BASELINE_NAMES.get(name, (None, None, None))
    is_dense, baselines = isinstance(X, np.ndarray), {}
    if scipy_name and is_dense:
        baselines["SciPy"] = lambda X: squareform(pdist(X, scipy_name))
    if sklearn_name:
        baselines["scikit-learn"] = (
            cosine_similarity if name == "cosine" else lambda X: pairwise_distances(X, metric=name)
        )
    if pynndescent_name and is_dense:
        baselines["pynndescent"] = build_dense_loop(getattr(distances, pynndescent_name))
    elif pynndescent_name and hasattr(sparse, f"sparse_{pynndescent_name}"):
        baselines["pynndescent"] = build_sparse_loop(getattr(sparse, f"sparse_{pynndescent_name}"))
    return baselines or {"(yardstick)": cosine_similarity}


def time_function(function, X):
    """Return the time in seconds, and whether it was extrapolated from a sample because all rows take too long."""
    function(X[:20])
    size = X.shape[0]
    sample = X[: min(size, 300)]
    estimate = measure_best_time(lambda: function(sample), 2) * (size / sample.shape[0]) ** 2
    if estimate > 10 * MAX_BASELINE_SECONDS and function.__name__ == "run_sparse_loop":
        return estimate, True
    first_time = measure_best_time(lambda: function(X), 1)
    time.sleep(0.15)  # Lets the previous function's idle threads stop spinning.
    repeats = 0 if first_time > MAX_BASELINE_SECONDS else min(max(int(0.3 / first_time), 2), 50)
    return min(first_time, measure_best_time(lambda: function(X), repeats) if repeats else first_time), False


def benchmark_pairwise(names):
    rng = np.random.default_rng(0)
    r8 = prepare(wb.load_corpus(get_corpus_archive("r8"), include="*stemmed*")).weights
    inputs = {f"3,000 x {column_count}": rng.random((3000, column_count)) for column_count in (3, 384)}
    inputs["R8, sparse"] = r8
    print_header("Measure", "Rows", "wekabridge", "Fastest peer", "Its time", "Ratio")
    for name in names:
        for title, X in inputs.items():
            our_time, _ = time_function(lambda X, name=name: wb.pairwise(X, measure=name), X)
            (baseline_time, is_scaled), baseline = min(
                (time_function(function, X), baseline) for baseline, function in get_baselines(name, X).items()
            )
            baseline_cell = format_seconds(baseline_time) + (" (scaled from 300 rows)" if is_scaled else "")
            print_row(
                name, title, format_seconds(our_time), baseline, baseline_cell, f"{baseline_time / our_time:.1f}x"
            )


def benchmark_user_functions():
    functions = {
        "Chebyshev, by SciPy's cdist": lambda X, Y: cdist(X, Y, "chebyshev"),
        "Chebyshev, by broadcasting": lambda X, Y: np.abs(X[:, None] - Y[None]).max(axis=2),
        "An RBF kernel, by scikit-learn": rbf_kernel,
        "A bare matrix product": lambda X, Y: X @ Y.T,
    }
    rng = np.random.default_rng(0)
    print_header("Your function", "Rows", "Through wb.pairwise", "Called directly", "Time, as a share of direct")
    for title, function in functions.items():
        for row_count, column_count in ((3000, 3), (500 if "broadcasting" in title else 2000, 384)):
            X = rng.random((row_count, column_count))
            Y = X.copy()  # Prevents the direct call from exploiting symmetry.
            call_pairwise, call_directly = partial(wb.pairwise, X, Y, function), partial(function, X, Y)
            our_time, baseline_time = measure_best_time(call_pairwise), measure_best_time(call_directly)
            print_row(
                title,
                f"{row_count:,} x {column_count}",
                format_seconds(our_time),
                format_seconds(baseline_time),
                f"{our_time / baseline_time:.2f}x",
            )


def benchmark_newsgroups():
    archive = get_corpus_archive("20newsgroups")
    weights = prepare(archive).weights
    print_header("20 Newsgroups", "Ten nearest of every document", "k-means with 20 clusters, a seed")
    for name in ("cosine", "euclidean", "ts-ss", "smtp", "kl"):
        wb.nearest(weights[:20], measure=name)
        search_time = measure_best_time(lambda name=name: wb.nearest(weights, measure=name), 1)
        kmeans_time = measure_best_time(
            lambda name=name: list(cluster_by_measure(weights, MEASURES[name], 20, range(1, 5))), 1
        )
        print_row(name, format_seconds(search_time), format_seconds(kmeans_time / 4))

    command = [sys.executable, "-m", "wekabridge", "similar", str(archive), "--all", "--measure", "ts-ss"]
    start_time, peak_bytes = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.02)
    print_header("Command", "Time", "Peak memory")
    print_row(
        "similar 20newsgroups --all --measure ts-ss",
        format_seconds(time.perf_counter() - start_time),
        f"{peak_bytes / 1e9:.2f} GB",
    )


if __name__ == "__main__":
    selected = sys.argv[1:] or ["own", *MEASURES]
    if "own" in selected:
        benchmark_user_functions()
    if names := [name for name in selected if name != "own"]:
        benchmark_pairwise(names)
    if not sys.argv[1:]:
        benchmark_newsgroups()
