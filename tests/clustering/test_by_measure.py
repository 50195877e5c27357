import numpy as np
import pytest
from scipy.sparse import csr_array

from wekabridge import Measure, WekabridgeError, pairwise
from wekabridge.clustering import by_measure
from wekabridge.clustering.by_measure import _select_initial_rows, cluster_by_measure
from wekabridge.measures import MEASURES, get_measure
from wekabridge.measures.rows import as_rows

rng = np.random.default_rng(0)
X = rng.random((60, 24)) * (rng.random((60, 24)) < 0.4)


def get_initial_centroids(seed):
    return X[_select_initial_rows(as_rows(X).to_sparse(), 4, seed)]


def run_reference_kmeans(measure, seed, max_iterations):
    centroids, history = get_initial_centroids(seed), []
    for _ in range(max_iterations):
        values = pairwise(X, centroids, measure.fitted(X))
        clusters = np.unique(values.argmax(1) if measure.is_similarity else values.argmin(1), return_inverse=True)[1]
        if clusters.tolist() in history:
            break
        history.append(clusters.tolist())
        centroids = np.array([X[clusters == cluster].mean(axis=0) for cluster in range(clusters.max() + 1)])
    return clusters.tolist()


@pytest.mark.parametrize("name", [*sorted(MEASURES.keys() - {"smtp"}), "smtp:centroid=mean"])
@pytest.mark.parametrize(
    ("convert", "jobs", "max_iterations"), [(np.asarray, 1, 500), (csr_array, 2, 500), (csr_array, 2, 2)]
)
def test_matches_reference_implementation(name, convert, jobs, max_iterations):
    runs = list(cluster_by_measure(convert(X), get_measure(name), 4, [3, -1, 7], max_iterations, jobs))
    assert [(seed, clusters.tolist()) for seed, clusters in runs] == [
        (seed, run_reference_kmeans(MEASURES[name.partition(":")[0]], seed, max_iterations)) for seed in (3, -1, 7)
    ]
    assert runs[0][1].dtype == np.int32


def run_reference_smtp_kmeans(seed, penalty):
    sigma = np.array([column[column > 0].std() for column in X.T])
    in_both, in_either = (X[:, None] > 0) & (X > 0), (X[:, None] > 0) | (X > 0)
    agreement = (1 + np.exp(-(((X[:, None] - X) / sigma) ** 2))) / 2
    numerators, denominators = np.where(in_both, agreement, -penalty * in_either).sum(2), in_either.sum(2)
    groups, history = [[row] for row in _select_initial_rows(as_rows(X).to_sparse(), 4, seed)], []
    while True:
        values = [numerators[:, group].sum(1) / denominators[:, group].sum(1) for group in groups]
        clusters = np.unique(np.argmax(values, axis=0), return_inverse=True)[1]
        if clusters.tolist() in history:
            return clusters.tolist()
        history.append(clusters.tolist())
        groups = [np.flatnonzero(clusters == cluster) for cluster in range(clusters.max() + 1)]


@pytest.mark.parametrize(
    ("convert", "max_bytes", "penalty"), [(np.asarray, 1e9, 1), (csr_array, 1e9, 0.2), (csr_array, 0, 1)]
)
def test_smtp_compares_document_with_cluster_members(convert, max_bytes, penalty, monkeypatch):
    monkeypatch.setattr(by_measure, "_MAX_PAIRWISE_BYTES", max_bytes)
    for seed, clusters in cluster_by_measure(convert(X), get_measure("smtp", smtp_lambda=penalty), 4, range(8)):
        assert clusters.tolist() == run_reference_smtp_kmeans(seed, penalty)


def test_pairwise_rejects_mean_centroid_option():
    with pytest.raises(WekabridgeError, match="centroid"):
        pairwise(X, measure="smtp:centroid=mean")


def test_euclidean_matches_lloyds_algorithm():
    from sklearn.cluster import KMeans

    for seed, clusters in cluster_by_measure(X, MEASURES["euclidean"], 4, range(5)):
        assert (KMeans(4, init=get_initial_centroids(seed), n_init=1, tol=0).fit_predict(X) == clusters).all()


def test_cycle_terminates_run():
    calls = []
    # Each iteration moves every row to the other centroid, so the run never converges.
    farthest = Measure("farthest", lambda a, b: calls.append(0) or abs(a - b).sum(), is_similarity=True)
    ((_, clusters),) = cluster_by_measure([[0], [1]], farthest, 2, [1], 500)
    assert sorted(clusters) == [0, 1]
    assert len(calls) < 50


def test_cluster_count_is_limited_by_distinct_rows():
    for _, clusters in cluster_by_measure(np.tile(X[:2], (5, 1)), MEASURES["ts-ss"], 4, range(3)):
        assert clusters.tolist() in ([0, 1] * 5, [1, 0] * 5)


def test_error_identifies_empty_document():
    with pytest.raises(WekabridgeError, match="row 1 "):
        list(cluster_by_measure([[1, 2], [0, 0]], MEASURES["ts-ss"], 2, [1]))
