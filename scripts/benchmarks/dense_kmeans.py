"""Benchmark the fast engine on dense rows against scikit-learn, scikit-learn-intelex and FAISS, all in float32.

Each peer runs to convergence from random rows, on all cores. Its time excludes normalising and converting the data,
and the fast engine's includes that. Usage: dense_kmeans.py [SEEDS]
"""

import sys
import time

import faiss
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import minmax_scale, normalize
from sklearnex.cluster import KMeans as IntelKMeans
from timing import format_seconds, get_corpus_archive, measure_best_time, print_header, print_row

import wekabridge as wb

OPTIONS = {"init": "random", "n_init": 1, "tol": 0, "max_iter": 500}
PEERS = {
    "scikit-learn": lambda X, n, seed: KMeans(n, random_state=seed, **OPTIONS).fit(X),
    "scikit-learn's Elkan": lambda X, n, seed: KMeans(n, random_state=seed, algorithm="elkan", **OPTIONS).fit(X),
    "intelex": lambda X, n, seed: IntelKMeans(n, random_state=seed, **OPTIONS).fit(X),
    "FAISS": lambda X, n, seed: faiss.Kmeans(X.shape[1], n, niter=500, seed=seed, max_points_per_centroid=len(X)).train(
        X
    ),
}


def generate_blobs(row_count, column_count, blob_count, spread):
    rng = np.random.default_rng(0)
    centres = spread * rng.normal(size=(blob_count, column_count))
    return centres[rng.integers(0, blob_count, row_count)] + rng.normal(size=(row_count, column_count))


def generate_cases():
    yield "50,000 x 768, in 50 blobs of spread 0.15", generate_blobs(50_000, 768, 50, 0.15), 50
    yield "50,000 x 768, in 50 blobs of spread 0.3", generate_blobs(50_000, 768, 50, 0.3), 50
    weights = normalize(wb.prepare(get_corpus_archive("20newsgroups"), "log-tfidf").weights)
    vectors = normalize(TruncatedSVD(384, n_iter=2, random_state=0).fit_transform(weights[:, weights.getnnz(0) > 2]))
    yield from (("LSA vectors of 20 Newsgroups, 20,000 x 384", vectors, n_clusters) for n_clusters in (20, 200))
    yield "200,000 x 50, in 100 blobs of spread 1", generate_blobs(200_000, 50, 100, 1), 100
    yield "1,000,000 x 10, in 30 blobs of spread 2", generate_blobs(10**6, 10, 30, 2), 20


def main(seed_count=4):
    print_header("Data", "N", "fast", "Fastest peer", "Its time", "Ratio")
    for name, values, n_clusters in generate_cases():
        normalised = minmax_scale(values).astype(np.float32)
        peer_times = {
            peer: measure_best_time(lambda: [fit(normalised, n_clusters, seed + 1) for seed in range(seed_count)], 1)
            for peer, fit in PEERS.items()
        }
        wb.kmeans(values, n_clusters, seed_count, "fast", max_iterations=1)  # JIT warm-up
        time.sleep(0.3)  # Wait for the peers' threads to become idle.
        fast_time = measure_best_time(lambda: wb.kmeans(values, n_clusters, seed_count, "fast"), 1)
        peer = min(peer_times, key=peer_times.get)
        times = format_seconds(fast_time), peer, format_seconds(peer_times[peer])
        print_row(name, n_clusters, *times, f"{peer_times[peer] / fast_time:.1f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
