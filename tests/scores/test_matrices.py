import numpy as np
import pytest

from wekabridge.scores import matrices
from wekabridge.scores.matrices import PairMatrix


def score_matrix(values, groups, classes, is_similarity):
    scores = matrices.score_matrix(PairMatrix(values, groups, classes, is_similarity, np.zeros_like(groups)))
    return {name: value for name, value in scores.items() if not name.startswith("precision_at_10")}


@pytest.mark.slow
@pytest.mark.parametrize("bucket_count", [1, 8, 4096])
@pytest.mark.parametrize("is_similarity", [True, False])
def test_scores_match_brute_force_threshold_search(monkeypatch, bucket_count, is_similarity):
    monkeypatch.setattr(matrices, "_BLOCK_ROWS", 5)
    monkeypatch.setattr(matrices, "_BUCKET_COUNT", bucket_count)
    rng, improved_count = np.random.default_rng(bucket_count), 0
    for _ in range(120):
        _, groups = np.unique(rng.integers(0, rng.integers(1, 25), rng.integers(2, 45)), return_inverse=True)
        group_classes = rng.integers(0, 3, groups.max() + 1)
        classes = np.where(rng.random(len(groups)) < 0.8, group_classes[groups], 3)
        noise = rng.normal(size=(len(group_classes), len(group_classes)))
        values = (noise + noise.T + 2 * ((group_classes[:, None] == group_classes) == is_similarity)).round(
            rng.integers(0, 4)
        )

        upper = np.triu_indices(len(groups), 1)
        full_matrix = values[np.ix_(groups, groups)]
        pair_values, is_same_class = full_matrix[upper], (classes[:, None] == classes)[upper]
        closeness = pair_values if is_similarity else -pair_values
        gapscore = min(((closeness >= threshold) != is_same_class).sum() for threshold in [*set(closeness), np.inf])
        assert score_matrix(values, groups, classes, is_similarity) == {
            "uniqueness": pytest.approx(100 * len(set(pair_values)) / len(pair_values)),
            "row_uniqueness": pytest.approx(np.mean([100 * len(set(row)) / len(row) for row in full_matrix])),
            "booleans": pytest.approx(100 * np.isin(pair_values, [0, 1]).mean()),
            "gapscore": gapscore,
            "same_class_pairs": is_same_class.sum(),
        }
        improved_count += gapscore < is_same_class.sum()
    assert improved_count > 60


def test_gapscore_is_none_without_labels():
    scores = score_matrix(np.array([[0, 0.5], [0.5, 0]]), np.array([0, 0, 1]), None, False)
    assert scores == {
        "uniqueness": 200 / 3,
        "row_uniqueness": 200 / 3,
        "booleans": 100 / 3,
        "gapscore": None,
        "same_class_pairs": None,
    }
