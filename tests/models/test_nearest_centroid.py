import numpy as np
import pytest
from scipy.sparse import csr_array

import wekabridge as wb
from wekabridge.arff import as_table
from wekabridge.java import bridge
from wekabridge.models.fitting import apply_model
from wekabridge.models.nearest_centroid import find_nearest_centroids


@pytest.mark.parametrize("to_matrix", [np.array, csr_array])
def test_ties_missing_values_and_overflow_are_undecided(to_matrix):
    rows = to_matrix([[0.9, 0], [0, 3], [0.5, 0.5], [0.5, 0.5 + 1e-16], [np.nan, 1], [1e200, 0]])
    np.testing.assert_array_equal(find_nearest_centroids(as_table(rows), np.eye(2)), [0, 1, *[np.nan] * 4])


@pytest.mark.weka
@pytest.mark.parametrize("to_matrix", [np.array, csr_array])
@pytest.mark.parametrize("options", ["-D", "", "-D -R 1-2", "-D -R 1 -V"])
def test_predictions_equal_weka(tmp_path, to_matrix, options):
    rng, path = np.random.default_rng(0), tmp_path / "m.model"
    training, rows = rng.integers(3, size=(6, 4)) * [0.1, 0.1, 0.1, 0.3], rng.integers(4, size=(300, 4)) * 0.1
    rows[::7, 1] = np.nan
    clusterer = f'SimpleKMeans -A "weka.core.EuclideanDistance {options}"'
    wb.cluster(training, 4, clusterer=clusterer, seeds=1, engine="bridge", save=path)
    table, contents = as_table(to_matrix(rows)), path.read_bytes()
    expected = [f"cluster{index + 1:.0f}" for index in apply_model(contents, table)[:, 0]]
    assert wb.predict(path, table)["cluster"].to_list() == expected
    assert (bridge.run_task("models.read_header", contents, "m").centroids is not None) == (options == "-D")
