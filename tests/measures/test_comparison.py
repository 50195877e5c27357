import math
import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy.sparse import coo_array, csr_array, random_array

from wekabridge import AmbiguityError, InputError, Measure, ParameterError, WekabridgeError, nearest, pairwise
from wekabridge.measures import MEASURES, comparison, get_measure, pairwise_blocks

parametrize_measures = pytest.mark.parametrize("name", MEASURES)
parametrize_layouts = pytest.mark.parametrize(
    ("to_matrix", "column_count"), [(np.asarray, 3), (np.asarray, 40), (csr_array, 40)]
)


def generate_weights(row_count, column_count, seed=0):
    rng = np.random.default_rng(seed)
    X = (
        rng.integers(0, 3, (row_count, column_count))
        / rng.integers(20, 200, (row_count, 1))
        * rng.uniform(1, 6, column_count)
    )
    X[~X.any(axis=1), 0] = 0.1
    return X


@pytest.mark.slow
@parametrize_measures
@parametrize_layouts
def test_pairwise_is_exactly_symmetric_and_rounded(name, to_matrix, column_count):
    measure, X = MEASURES[name], generate_weights(40, column_count)
    X = np.vstack([X, X, X * 0.7])
    values = pairwise(to_matrix(X), measure=name)
    assert (values == values.T).all()
    assert (values.diagonal(40)[:40] == measure.is_similarity).all() or name == "ts"
    assert (values.diagonal(80) == measure.is_similarity).all() == measure.scale_free
    assert not np.signbit(values[values == 0]).any()
    assert all(float(f"{value:.11e}") == value for value in values[:10].ravel().tolist())


@parametrize_measures
def test_narrow_rows_are_independent_of_order_jobs_and_layout(name, monkeypatch):
    X = generate_weights(301, 3)
    expected, order = pairwise(X, measure=name, jobs=1), np.random.default_rng(1).permutation(len(X))
    monkeypatch.setattr(comparison, "_BLOCK_CELLS", 3000)
    assert (pairwise(X[order], measure=name, jobs=3) == expected[order][:, order]).all()
    assert (pairwise(csr_array(X), measure=name) == expected).all()
    assert (pairwise(X[100:107], X[5:], get_measure(name).fitted(X[order])) == expected[100:107, 5:]).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cosine", "ts-ss", "smtp", "pairwise-adaptive"])
@parametrize_layouts
def test_pairwise_blocks_and_nearest_match_pairwise(name, to_matrix, column_count, monkeypatch):
    X = to_matrix(np.tile(generate_weights(150, column_count), (2, 1)))
    expected = pairwise(X, measure=name)
    for limit in ("_BLOCK_CELLS", "_MAX_BLAS_BLOCK_CELLS"):
        monkeypatch.setattr(comparison, limit, 2000)
    row_ranges, blocks = zip(*pairwise_blocks(X, measure=name, jobs=2), strict=True)
    assert [row for rows in row_ranges for row in rows] == list(range(300))
    blocks = np.vstack(blocks)
    np.testing.assert_allclose(blocks, expected, rtol=2e-11)
    np.testing.assert_allclose(pairwise(X, measure=name, jobs=2), expected, rtol=2e-11)
    keys = -blocks if MEASURES[name].is_similarity else blocks.copy()
    assert (nearest(X, X, name, 4).indices == np.argsort(keys, kind="stable")[:, :4]).all()
    np.fill_diagonal(keys, np.inf)
    for top in (1, 7, 1000):
        indices, values = nearest(X, measure=name, top=top)
        assert (indices == np.argsort(keys, kind="stable")[:, : min(top, 299)]).all()
        assert (values == np.take_along_axis(blocks, indices, 1)).all()


@parametrize_measures
def test_nearest_in_tiles_matches_pairwise(name, monkeypatch):
    X = random_array((100, 40), density=0.05, rng=0).toarray() + np.eye(40)[np.arange(100) % 40]
    X = csr_array(np.tile(X, (2, 1)))
    values = pairwise(X, measure=name)
    keys = -values if MEASURES[name].is_similarity else values.copy()
    np.fill_diagonal(keys, np.inf)
    monkeypatch.setattr(comparison, "_TILE_ROWS", 48)
    monkeypatch.setattr(comparison, "_TILE_BLOCK_ROWS", 20)
    for top in (1, 70):
        neighbours = nearest(X, measure=name, top=top, jobs=2)
        np.testing.assert_array_equal(neighbours.indices, np.argsort(keys, kind="stable")[:, :top])
        np.testing.assert_array_equal(neighbours.values, np.take_along_axis(values, neighbours.indices, 1))


@parametrize_measures
def test_sparse_input_is_not_densified(name):
    X = random_array((200, 200_000), density=2e-4, rng=0, format="csr")
    pairwise(X[:2], measure=name)
    tracemalloc.start()
    pairwise(X, measure=name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * math.prod(X.shape) / 10


def test_nearest_does_not_store_all_pairs():
    X = generate_weights(4000, 3)
    nearest(X[:5])
    tracemalloc.start()
    nearest(X, jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) ** 2 / 10


def test_non_canonical_sparse_input_is_accepted_and_not_modified():
    X = csr_array(([1.0, 0.0, 2.0, 3.0, 4.0], [5, 1, 0, 5, 1], [0, 4, 5]), shape=(2, 6))
    expected = pairwise([[2, 0, 0, 0, 0, 4], [0, 4, 0, 0, 0, 0]], measure="smtp")
    assert (pairwise(X, measure="smtp") == expected).all()
    assert X.indices.tolist() == [5, 1, 0, 5, 1]
    assert (pairwise(coo_array(X).astype(np.int8), measure="smtp") == expected).all()


@parametrize_measures
@parametrize_layouts
def test_zero_vector_is_rejected_or_gives_finite_values(raises, name, to_matrix, column_count):
    X = generate_weights(4, column_count)
    X[[1, 3]] = 0
    if name in ("ts", "ss", "ts-ss", "kl", "jensen-shannon"):
        with raises(InputError, "rows 1, 3 ", parameter="X"):
            pairwise(to_matrix(X), measure=name)
    else:
        values = pairwise(to_matrix(X), measure=name)
        assert np.isfinite(values).all()
        assert values[1, 3] == 0
        assert (values[0, 1] == 0) == MEASURES[name].is_similarity


@parametrize_measures
@parametrize_layouts
def test_extreme_magnitudes_and_empty_matrices_are_accepted(name, to_matrix, column_count):
    X = generate_weights(6, column_count) * np.array([1e-55, 1e-55, 1, 1, 1e55, 1e55])[:, None]
    assert np.isfinite(pairwise(to_matrix(X), measure=name)).all()
    assert pairwise(to_matrix(X[:0]), to_matrix(X), name).shape == (0, 6)
    assert nearest(to_matrix(X), to_matrix(X[:0]), name).indices.shape == (6, 0)


@pytest.mark.parametrize(
    ("matrices", "measure", "parameter", "keyword"),
    [
        (([[1, 2], [np.nan, 1]],), "ts-ss", "X", "row 1 .* NaN"),
        (([[1] * 9], csr_array([[-np.inf] * 9])), "ts-ss", "Y", "row 0 .* infinite"),
        (([[1, None]],), "ts-ss", "X", "missing"),
        ((np.ma.masked_equal([[1, 2]], 2),), "ts-ss", "X", "missing"),
        (([[1e200, 1]],), "ts-ss", "X", "1e-60"),
        (([[1, 2], [3]],), "ts-ss", "X", "length"),
        (([["a", "b"]],), "ts-ss", "X", "text"),
        (([[1j]],), "ts-ss", "X", "complex"),
        ((np.ones((2, 2, 2)),), "ts-ss", "X", "2, 2, 2"),
        (([[1, 2]], [[1, 2, 3]]), "ts-ss", "Y", "2 .* 3"),
        ((pl.DataFrame({"a": [1], "b": [2]}), pl.DataFrame({"b": [2], "a": [1]})), "ts-ss", "Y", "order"),
        *((([[1, -2]],), name, "X", "negative") for name in ("smtp", "kl", "jensen-shannon")),
        (([[1, 1], [1, 0], [-1, 0.1]],), "ts-ss", None, "1 of X .* 2 .* 170"),
    ],
)
def test_pairwise_rejects_invalid_matrices(raises, matrices, measure, parameter, keyword):
    with raises(InputError, keyword, parameter=parameter):
        pairwise(*matrices, measure=measure)


@pytest.mark.parametrize(
    ("options", "parameter", "keyword"),
    [
        ({"measure": "cosin"}, "measure", "'cosin'.*cosine, dice.*ts-ss"),
        ({"measure": "smtp", "smtp_lambda": -1}, "smtp_lambda", "-1"),
        ({"measure": "smtp", "sigma": np.nan}, "sigma", "nan"),
        ({"measure": "smtp", "sigma": [1, 2, 3]}, "sigma", "3 .* 2"),
        ({"measure": "pairwise-adaptive", "top_k": 1.5}, "top_k", r"1\.5"),
        ({"top_k": 1}, "top_k", "pairwise-adaptive.*ts-ss"),
        ({"measure": lambda a, b: np.nan}, "measure", "finite"),
        ({"measure": Measure("dot", np.dot, is_similarity=True), "as_distance": True}, "as_distance", None),
    ],
)
def test_pairwise_rejects_invalid_parameters(raises, options, parameter, keyword):
    with raises(ParameterError, keyword, parameter=parameter):
        pairwise([[1, 2]], **options)


def test_as_distance_requires_known_is_similarity(raises):
    with raises(AmbiguityError, "is_similarity"):
        pairwise([[1, 2]], measure=lambda a, b: a[0], as_distance=True)


def test_pairwise_rejects_result_larger_than_memory(raises):
    with raises(WekabridgeError, "memory"):
        pairwise(np.ones((2_000_000, 1)))


@pytest.mark.parametrize("name", ["cosine", "smtp", "ts-ss"])
def test_distances_work_as_precomputed_metric_in_scikit_learn(name):
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.metrics import adjusted_rand_score, silhouette_score
    from sklearn.neighbors import KNeighborsClassifier

    labels = np.arange(40) % 2
    X = np.random.default_rng(0).uniform(1, 1.2, (40, 20)) * (np.arange(20) % 2 == labels[:, None])
    distances = pairwise(X[:30], measure=name, as_distance=True)
    model = KNeighborsClassifier(3, metric="precomputed").fit(distances, labels[:30])
    assert model.score(pairwise(X[30:], X[:30], name, as_distance=True), labels[30:]) == 1
    clusters = AgglomerativeClustering(2, metric="precomputed", linkage="average").fit_predict(distances)
    assert adjusted_rand_score(labels[:30], clusters) == 1
    assert silhouette_score(distances, clusters, metric="precomputed") > 0.5
