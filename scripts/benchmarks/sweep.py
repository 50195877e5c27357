"""Benchmark a sweep in one call against one call per condition and corpus. Neither writes a report."""

import time
import warnings
from itertools import product

from timing import format_seconds, get_corpus_archive, print_header, print_row

import wekabridge as wb

warnings.simplefilter("ignore", wb.WekabridgeWarning)
CORPORA = {name: get_corpus_archive(name) for name in ("classic4", "r8", "webkb4")}
LEVELS = {"measures": ["cosine", "euclidean", "ts-ss"], "weighting": ["tf", "relative-tfidf"], "n_clusters": [4, 8]}


def run_separately(corpora):
    combinations = product(corpora.values(), product(*LEVELS.values()))
    return [wb.run(corpus, engine="fast", **dict(zip(LEVELS, levels, strict=True))) for corpus, levels in combinations]


def time_call(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


wb.run("sample", engine="fast", queries=1)  # Warm up: load the compiled kernels.
prepared_corpora = {name: wb.prepare(archive) for name, archive in CORPORA.items()}
print_header("The corpora are given as", "Runs", "One sweep", "36 calls", "Ratio")
for title, corpora in (("archives", CORPORA), ("prepared documents", prepared_corpora)):
    sweep, sweep_time = time_call(lambda: wb.run(corpora, engine="fast", **LEVELS))
    separate_results, separate_time = time_call(lambda: run_separately(corpora))
    assert sorted(sweep.runs["nmi"]) == sorted(value for results in separate_results for value in results.runs["nmi"])
    print_row(
        title,
        f"{len(sweep.runs):,}",
        format_seconds(sweep_time),
        format_seconds(separate_time),
        f"{separate_time / sweep_time:.2f}x",
    )
