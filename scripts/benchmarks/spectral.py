"""Benchmark `cluster` on texts against scikit-learn's LSA pipeline, with the same number of k-means starts.

Usage: spectral.py [quality] [speed] [scale] [--seeds COUNT...] [--engine NAME] [--documents COUNT] [--repeats COUNT]

quality: NMI on the same texts. A document that `cluster` leaves without a cluster counts as one more cluster.
speed: the time and peak memory from 20 Newsgroups' files to clusters, each as a separate process.
scale: the peak memory on generated texts.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from inspect import getsource
from pathlib import Path

import numpy as np
import psutil
from sklearn.metrics import normalized_mutual_info_score
from timing import format_seconds, get_corpus_archive, print_header, print_row

import wekabridge as wb

DEVELOPMENT_CORPORA = ("classic4", "webkb4", "r8", "7sectors", "20newsgroups")
FOUR_NEWSGROUPS = ("alt.atheism", "comp.graphics", "sci.space", "talk.religion.misc")


def cluster_with_lsa(texts, n_clusters, start_count):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    return make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=5, max_df=0.5, stop_words="english"),
        TruncatedSVD(100, random_state=0),
        Normalizer(),
        KMeans(n_clusters, n_init=start_count, random_state=0),
    ).fit_predict(texts)


BASELINE_SCRIPT = f"""
import sys
from sklearn.datasets import load_files
{getsource(cluster_with_lsa)}
cluster_with_lsa(load_files(sys.argv[1], encoding="latin-1").data, 20, int(sys.argv[2]))
"""


def load_classes(name, classes=None):
    corpus = wb.load_corpus(get_corpus_archive(name))
    if classes is None:
        return corpus
    texts, labels = zip(
        *(pair for pair in zip(corpus.texts, corpus.labels, strict=True) if pair[1] in classes), strict=True
    )
    return wb.load_corpus(list(texts), labels=labels)


def compare_quality(name, corpus, seed_count):
    class_count = len(set(corpus.labels))
    clusters = wb.cluster(corpus, class_count, seeds=seed_count, engine="fast").clusters
    baseline = cluster_with_lsa(corpus.texts, class_count, seed_count)
    scores = [normalized_mutual_info_score(corpus.labels, labels) for labels in (clusters, baseline)]
    print_row(name, f"{len(corpus):,}", class_count, *format_scores(*scores))
    return scores


def format_scores(score, baseline_score):
    return f"{score:.3f}", f"{baseline_score:.3f}", f"{score - baseline_score:+.3f}"


def print_quality(seed_count):
    warnings.simplefilter("ignore", wb.WekabridgeWarning)
    print_header(f"NMI, {seed_count} starts", "Documents", "N", "wekabridge", "scikit-learn", "Difference")
    scores = [compare_quality(name, load_classes(name), seed_count) for name in DEVELOPMENT_CORPORA]
    print_row("Mean", "", "", *format_scores(*np.mean(scores, axis=0)))
    # These two played no part in choosing the defaults.
    compare_quality("webkb", load_classes("webkb"), seed_count)
    compare_quality("4 newsgroups", load_classes("20newsgroups", FOUR_NEWSGROUPS), seed_count)


def measure_process(*arguments):
    """Run Python, and return the duration and the sampled peak of the resident GB of it and its child processes."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children(recursive=True))))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return time.perf_counter() - start, peak / 1e9


def measure_command(corpus, seed_count, engine):
    options = "-N", 20, "--seeds", seed_count, *(("--engine", engine) if engine else ())
    return measure_process("-m", "wekabridge", "cluster", corpus, *options)


def print_speed(directory, seed_counts, engine, repeats):
    shutil.unpack_archive(get_corpus_archive("20newsgroups"), directory, filter="data")
    corpus = next(directory.rglob("alt.atheism")).parent
    print_header("Starts", "wekabridge", "scikit-learn", "Ratio", "wekabridge's memory", "scikit-learn's memory")
    for count in seed_counts:
        runs = [
            (measure_command(corpus, count, engine), measure_process("-c", BASELINE_SCRIPT, corpus, count))
            for _ in range(repeats)
        ]
        (duration, memory), (baseline_duration, baseline_memory) = map(min, zip(*runs, strict=True))
        durations = format_seconds(duration), format_seconds(baseline_duration)
        print_row(
            count, *durations, f"{baseline_duration / duration:.1f}x", f"{memory:.2f} GB", f"{baseline_memory:.2f} GB"
        )


def write_texts(path, document_count):
    """Write texts of 150 words from a Zipf distribution, with a third of the words shifted by one of 20 topics."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("bcdfghklmnprtvz"), (100_000, 7))])
    cumulative = np.cumsum(1 / np.arange(20, len(words) + 20))
    with path.open("w") as file:
        file.write("label,text\n")
        for topic in rng.integers(20, size=document_count):
            ranks = np.searchsorted(cumulative, rng.random(150) * cumulative[-1])
            ranks[:50] += 4000 * (topic + 1)
            file.write(f"topic{topic},{' '.join(words[ranks % len(words)])}\n")


def print_scale(path, document_count, seed_count, engine):
    write_texts(path, document_count)
    duration, memory = measure_command(path, seed_count, engine)
    print_header("Generated documents", "Starts", "Time", "Memory")
    print_row(f"{document_count:,}", seed_count, format_seconds(duration), f"{memory:.2f} GB")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="*", default=["quality", "speed", "scale"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 100], help="quality and scale use the last")
    parser.add_argument("--engine", help="for speed and scale, in place of the command's default")
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if "quality" in options.tables:
            print_quality(options.seeds[-1])
        if "speed" in options.tables:
            print_speed(Path(directory), options.seeds, options.engine, options.repeats)
        if "scale" in options.tables:
            print_scale(Path(directory) / "texts.csv", options.documents, options.seeds[-1], options.engine)


if __name__ == "__main__":
    main()
