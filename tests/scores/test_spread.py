import numpy as np
import pytest

from wekabridge.scores.partitions import score_runs
from wekabridge.scores.spread import JACKKNIFE_GROUP_COUNT, RunScores, assign_jackknife_groups, compute_jackknife


def test_singleton_clusters_raise_chance_purity():
    classes = np.arange(400) % 2
    singletons = np.minimum(np.arange(400), 9)
    spread = {
        row["score"]: row
        for row in RunScores.from_assignments(np.array([classes, singletons]), classes, 0).to_spread_rows()
    }
    assert spread["purity"]["max"] == 1
    assert spread["purity"]["chance_max"] == pytest.approx(0.52, abs=0.02)
    assert spread["mean_cluster_purity"]["chance_max"] == pytest.approx(0.95, abs=0.01)
    assert spread["purity"]["deviation"] == pytest.approx(np.std([1, spread["purity"]["min"]], ddof=1))
    assert spread["ari"]["chance_mean"] == pytest.approx(0, abs=0.002)
    assert all(row["chance_mean"] is not None for row in spread.values())


def test_jackknife_equals_scoring_without_each_group():
    rng = np.random.default_rng(0)
    assignments, classes = rng.integers(-1, 4, (3, 150)), rng.integers(0, 3, 150)
    groups = assign_jackknife_groups([f"doc{index}" for index in range(150)])
    replicates = compute_jackknife(assignments, classes, groups)
    for group in range(JACKKNIFE_GROUP_COUNT):
        for name, expected in score_runs(assignments[:, groups != group], classes[groups != group]).items():
            assert replicates[name][group] == pytest.approx(expected)
