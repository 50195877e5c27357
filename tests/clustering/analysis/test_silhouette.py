import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import minmax_scale

import wekabridge as wb
from wekabridge.clustering.analysis import feature_space, silhouette


@pytest.mark.parametrize("to_matrix", [np.asarray, sparse.csr_array])
def test_silhouette_matches_scikit_learn(monkeypatch, to_matrix):
    monkeypatch.setattr(feature_space, "_MAX_DENSE_CELLS", 100)
    monkeypatch.setattr(silhouette, "_CLUSTERS_PER_BATCH", 20)
    rng = np.random.default_rng(0)
    values = rng.random((150, 6)) * (rng.random((150, 6)) < 0.4) * [1, 10, 100, 1, 1, 1] + [0, 0, 0, 0, 0, 1e9]
    runs = np.array([rng.integers(low, high, 150) for low, high in [(0, 2), (0, 90), (-1, 4), (3, 6), (0, 1)]])
    space = feature_space.FeatureSpace(wb.Table("", [wb.Attribute(name) for name in "abcdef"], to_matrix(values)))
    scaled = minmax_scale(values - values.min(axis=0))
    expected = [silhouette_score(scaled[run >= 0], run[run >= 0]) for run in runs[:-1]]
    assert silhouette.compute_silhouettes(space, runs, 0, None) == pytest.approx([*expected, np.nan], nan_ok=True)

    monkeypatch.setattr(silhouette, "MAX_SAMPLE_SIZE", 70)
    rows = silhouette.sample_rows(150, 0)
    expected_for_sample = silhouette_score(scaled[rows], runs[0, rows])
    assert silhouette.compute_silhouettes(space, runs, 0, None)[0] == pytest.approx(expected_for_sample)


@pytest.mark.weka
def test_different_nominal_values_have_distance_one():
    rng = np.random.default_rng(0)
    colours, sizes = rng.choice(list("rgb"), 40), rng.random(40)
    scored = wb.cluster(pl.DataFrame({"colour": pl.Series(colours, dtype=pl.Categorical), "size": sizes}), 2, seeds=1)
    distances = np.hypot(colours[:, None] != colours, (sizes[:, None] - sizes) / np.ptp(sizes))
    expected = silhouette_score(distances, scored.clusters, metric="precomputed")
    assert scored.runs["silhouette"][0] == pytest.approx(expected)
