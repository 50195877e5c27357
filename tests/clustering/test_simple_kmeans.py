import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import coo_matrix, csr_array

import wekabridge as wb

X = np.random.default_rng(0).random((60, 5))


def run_fast_engine(values, n_clusters, seeds, **options):
    return wb.kmeans(values, n_clusters, seeds, "fast", **options).assignments


def test_pandas_na_is_a_missing_value():
    values = np.where(X < 0.1, np.nan, X)
    frame = pytest.importorskip("pandas").DataFrame(values).convert_dtypes()
    assert_array_equal(run_fast_engine(frame, 3, 2), run_fast_engine(values, 3, 2))


@pytest.mark.weka
def test_sparse_matrix_is_clustered_as_sparse_rows():
    values = (X + 3) * (X > 0.5)
    sparse_assignments = run_fast_engine(coo_matrix(values), 4, 10)
    assert_array_equal(sparse_assignments, wb.kmeans(csr_array(values), 4, 10).assignments)
    assert (sparse_assignments != run_fast_engine(values, 4, 10)).any()


@pytest.mark.parametrize("convert", [np.ndarray.tolist, np.asfortranarray, pl.DataFrame])
def test_array_likes_are_accepted(convert):
    assert_array_equal(run_fast_engine(convert(X), 3, 2), run_fast_engine(X, 3, 2))


@pytest.mark.parametrize(
    "options",
    [
        {"init": "k-means++"},
        {"init": "farthest-first"},
        {"distance": "manhattan"},
        {"normalise": False},
        {"weights": X[:, 0]},
    ],
)
def test_option_changes_assignments(options):
    values = X * [1, 2, 3, 4, 50]
    assert (run_fast_engine(values, 4, 3, **options) != run_fast_engine(values, 4, 3)).any()


@pytest.mark.parametrize(
    ("options", "parameter", "pattern"),
    [
        ({"init": "canopy"}, "init", "random, k-means"),
        ({"distance": "cosine"}, "distance", "euclidean, manhattan"),
        ({"weights": [1, 2]}, "weights", "60"),
        ({"weights": -X[:, 0]}, "weights", None),
        ({"weights": np.arange(60)}, "engine", "weights.*engine='bridge'"),
        ({"weights": X[:, 0], "init": "farthest-first"}, "init", "weights"),
        ({"n_clusters": 0}, "n_clusters", None),
        ({"n_clusters": 2.5}, "n_clusters", "2.5"),
        ({"engine": "quick"}, "engine", "bridge, command, fast"),
        ({"seeds": [2**31]}, "seeds", "2,147,483,647"),
        ({"seeds": [1, 1]}, "seeds", "duplicate"),
        ({"seeds": "9-5"}, "seeds", "9-5"),
        ({"seeds": 0}, "seeds", "Invalid"),
        ({"seeds": 2_000_000_000}, "seeds", "1,000,000"),
    ],
)
def test_invalid_parameter_is_rejected(raises, options, parameter, pattern):
    with raises(wb.ParameterError, match=pattern, parameter=parameter):
        wb.kmeans(X, **{"n_clusters": 2, "seeds": 1, "engine": "fast"} | options)


@pytest.mark.parametrize(("values", "pattern"), [([["a", "b"]], "dtype"), ([1, 2, 3], r"\(3,\)")])
def test_input_must_be_a_numeric_matrix(raises, values, pattern):
    with raises(wb.InputError, match=pattern, parameter="X"):
        wb.kmeans(values, 1)


@pytest.mark.parametrize(
    ("values", "engine"),
    [
        ([[1], [np.inf]], "bridge"),
        ([[1], [-np.inf]], "fast"),
        ([[1.7e308], [1.6e308], [1]], "bridge"),
        (csr_array([[1], [np.inf]]), "bridge"),
        (csr_array([[1], [np.inf], [np.nan]]), "fast"),
        ([[-np.inf], [np.inf], [np.nan]], "fast"),
    ],
)
def test_infinite_and_overflowing_values_are_rejected(values, engine):
    with pytest.raises(wb.WekabridgeError, match="infinite"):
        wb.kmeans(values, 2, 1, engine)
