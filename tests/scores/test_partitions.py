from collections import Counter
from math import log2

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from wekabridge.scores import partitions
from wekabridge.scores.partitions import count_clusters, score_runs


def compute_reference_scores(clusters, classes):
    groups = [Counter(classes[clusters == cluster]) for cluster in set(clusters)]
    purities = [max(group.values()) / group.total() for group in groups]

    def compute_f_score(group, name, size):
        precision, recall = group[name] / group.total(), group[name] / size
        return 2 * precision * recall / (precision + recall) if group[name] else 0

    document_count = len(classes)
    return {
        "purity": sum(max(group.values()) for group in groups) / document_count,
        "mean_cluster_purity": np.mean(purities),
        "best_cluster_purity": max(purities),
        "entropy": -sum(
            count / document_count * log2(count / group.total()) for group in groups for count in group.values()
        ),
        "f_measure": sum(
            size / document_count * max(compute_f_score(group, name, size) for group in groups)
            for name, size in Counter(classes).items()
        ),
        "nmi": normalized_mutual_info_score(classes, clusters),
        "ari": adjusted_rand_score(classes, clusters),
    }


@pytest.mark.slow
def test_scores_match_their_definitions_and_scikit_learn(monkeypatch):
    monkeypatch.setattr(partitions, "_BLOCK_CELLS", 60)
    rng = np.random.default_rng(0)
    for _ in range(150):
        size = rng.integers(1, 40)
        classes = rng.integers(0, rng.integers(1, 6), size)
        runs = np.array([rng.integers(0, rng.integers(1, 9), size), classes, np.arange(size)])
        actual = score_runs(runs, classes)
        for index, run in enumerate(runs):
            assert {name: values[index] for name, values in actual.items()} == pytest.approx(
                compute_reference_scores(run, classes), abs=1e-11
            )
        assert count_clusters(runs).tolist() == [len(set(run)) for run in runs]


def test_purity_matches_thesis_figure_3_9():
    assert score_runs(np.zeros((1, 14), int), np.repeat([0, 1, 2], [7, 4, 3]))["purity"] == [0.5]


def test_cached_intermediate_results_do_not_outlive_their_table():
    table = np.array([[[4, 0]], [[0, 4]]])
    assert partitions.score_tables([table])["nmi"] == [1]
    table[:] = 2
    assert partitions.nmi(table) == partitions.score_tables([table])["nmi"] == [0]


def test_ari_does_not_overflow():
    classes = np.arange(400_000) % 2
    clusters = np.where(np.arange(400_000) % 7, classes, 2)
    assert score_runs(clusters[None], classes)["ari"][0] == pytest.approx(adjusted_rand_score(classes, clusters))


def test_unassigned_documents_score_as_one_cluster_but_are_not_counted():
    assignments, classes = np.array([[0, -1, 1, -1, 1], [-1] * 5], np.int8), np.array([0, 1, 0, 1, 1])
    expected = score_runs(np.array([[0, 2, 1, 2, 1], [0] * 5]), classes)
    assert all((values == expected[name]).all() for name, values in score_runs(assignments, classes).items())
    assert count_clusters(assignments).tolist() == [2, 0]
