import numpy as np
import pytest

from wekabridge.scores import matrices
from wekabridge.scores.matrices import PairMatrix, precision_at_10


def weigh_by_brute_force(distances):
    """Return the probability that j is among i's ten nearest others, if ties are ordered at random."""
    weights = np.zeros(distances.shape)
    for i, j in np.argwhere(~np.eye(len(distances), dtype=bool)):
        others = np.delete(distances[i], i)
        weights[i, j] = np.clip((10 - (others < distances[i, j]).sum()) / (others == distances[i, j]).sum(), 0, 1)
    return weights


@pytest.mark.parametrize("is_similarity", [True, False])
def test_precision_and_replicates_match_brute_force(monkeypatch, is_similarity):
    monkeypatch.setattr(matrices, "_PRECISION_BLOCK_ROWS", 7)
    rng = np.random.default_rng(0)
    for size in [*range(2, 14), *rng.integers(14, 45, 20)]:
        groups = np.unique(rng.integers(0, rng.choice([1, 4, 20, 1000]), size), return_inverse=True)[1]
        classes, jackknife_groups = rng.integers(0, 3, size), rng.integers(0, 20, size)
        noise = rng.normal(size=(groups.max() + 1,) * 2)  # As under TS-SS's triangle, the diagonal is not the closest.
        values = (noise + noise.T).round(rng.integers(0, 3))
        weights = weigh_by_brute_force(values[np.ix_(groups, groups)] * (-1 if is_similarity else 1))
        is_match = classes[:, None] == classes

        estimate = precision_at_10(PairMatrix(values, groups, classes, is_similarity, jackknife_groups))
        assert estimate.value == pytest.approx((weights * is_match).sum(1).mean() / min(10, size - 1))
        assert estimate.chance == pytest.approx(is_match[np.triu_indices(size, 1)].mean())
        for group, replicate in enumerate(estimate.replicates):
            kept = weights * np.outer(jackknife_groups != group, jackknife_groups != group)
            assert replicate == pytest.approx(np.average(is_match, weights=kept) if kept.any() else estimate.value)


def test_precision_is_none_without_labels():
    assert precision_at_10(PairMatrix(np.eye(2), np.arange(2), None, True, np.arange(2))) is None
