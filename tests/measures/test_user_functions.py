import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_distances, euclidean_distances, rbf_kernel

from wekabridge import AmbiguityError, Measure, ParameterError, nearest, pairwise
from wekabridge.measures import get_measure, user_functions

X = np.random.default_rng(0).random((30, 7))


def chebyshev(X, Y):
    return np.abs(X[:, None] - Y[None]).max(axis=2)


@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("function", "metric"),
    [
        (chebyshev, "chebyshev"),
        (lambda a, b: np.abs(a - b).max(), "chebyshev"),
        (np.dot, np.dot),
        (np.inner, np.dot),
        # On matrices, this returns the expected shape but incorrect values.
        (lambda a, b: 1 - np.inner(a, b) / np.linalg.norm(a) / np.linalg.norm(b), "cosine"),
        (lambda a, b: a[0] - b[0], lambda a, b: a[0] - b[0]),
        (lambda A, B: cdist(A.__imul__(2), B.__imul__(2)) / 2, "euclidean"),
    ],
)
def test_function_may_take_matrices_or_vectors(function, metric, to_matrix, monkeypatch):
    monkeypatch.setattr(user_functions, "_MAX_TERMS_PER_CALL", 500)
    np.testing.assert_allclose(pairwise(to_matrix(X), measure=function), cdist(X, X, metric), atol=1e-10)
    np.testing.assert_allclose(
        pairwise(to_matrix(X[:1]), to_matrix(X[5:]), function), cdist(X[:1], X[5:], metric), atol=1e-10
    )


def test_matrix_function_is_not_called_per_pair():
    shapes = []
    pairwise(X, measure=lambda A, B: shapes.append(A.shape) or A @ B.T)
    assert len(shapes) < 10
    assert shapes[-1] == X.shape


def test_only_non_broadcasting_function_receives_large_tiles(monkeypatch):
    monkeypatch.setattr(user_functions, "_MAX_TERMS_PER_CALL", 1 << 20)
    wide_matrix, sizes = np.random.default_rng(0).random((200, 300)), {}
    for function in (chebyshev, cdist):
        call_sizes = sizes.setdefault(function, [])
        pairwise(
            wide_matrix,
            measure=lambda A, B, f=function, call_sizes=call_sizes: call_sizes.append(A.size * len(B)) or f(A, B),
        )
    assert max(sizes[chebyshev]) <= 1 << 20 < max(sizes[cdist])


def test_broadcasting_function_uses_bounded_memory(monkeypatch, raises):
    monkeypatch.setattr(user_functions, "_MAX_TERMS_PER_CALL", 1 << 18)
    wide_matrix = random_array((30, 20_000), density=1e-3, rng=0, format="csr")
    tracemalloc.start()
    pairwise(wide_matrix, measure=chebyshev)
    with raises(ParameterError, "shape", parameter="measure"):
        pairwise(wide_matrix, measure=lambda A, B: np.abs(A[:, None] - B[None]).max(axis=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


@pytest.mark.parametrize(
    ("function", "is_similarity"),
    [
        (chebyshev, False),
        (cosine_distances, False),
        (lambda a, b: abs(a.sum() - b.sum()), False),
        (euclidean_distances, False),
        (lambda a, b: 5 + np.abs(a - b).max(), False),
        (lambda a, b: ((a - b) * np.log(a / b)).sum(), False),
        (lambda A, B: cdist(A > 0, B > 0, "jaccard"), False),
        (lambda A, B: -chebyshev(A, B), True),
        (lambda A, B: A @ B.T, True),
        (rbf_kernel, True),
    ],
)
def test_is_similarity_is_inferred_from_values(function, is_similarity):
    assert get_measure(function).is_similarity is is_similarity


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: a.sum() + b.sum(),
        lambda a, b: a[0] - b[0],
        lambda A, B: A[:, :1] * B[:, 0],
        lambda A, B: (A * np.arange(300)) @ B.T,
    ],
)
def test_inconclusive_values_raise_ambiguity_error(function):
    with pytest.raises(AmbiguityError, match=r"is_similarity=True.* larger"):
        get_measure(function)


def test_is_similarity_is_inferred_again_after_setting_parameter():
    def signed(X, Y, sign=1):
        return sign * chebyshev(X, Y)

    assert (get_measure(signed).is_similarity, get_measure(signed, sign=-1).is_similarity) == (False, True)


def test_declared_is_similarity_overrides_inference():
    rows = [[0, 1], [0, 2], [7, 0]]
    assert nearest(rows, measure=Measure("custom", chebyshev, is_similarity=False), top=1).indices[0] == 1
    assert nearest(rows, measure=Measure("custom", chebyshev, is_similarity=True), top=1).indices[0] == 2


@pytest.mark.parametrize(
    ("function", "keyword"),
    [
        (lambda A, B: cdist(A, B, "seuclidean"), "depends"),
        (lambda A, B: cdist(A, B) / cdist(A, B).max(), "depends"),
        (lambda A, B: cdist(A, B).T, r"\(7, 3\)"),
        (lambda A, B: 1 / 0, "ZeroDivisionError"),
        (lambda A, B: None, "None"),
        (lambda A, B: np.where(cdist(A, B) == 0, np.nan, 1), "nan .* 0 and 0"),
    ],
)
def test_invalid_function_is_rejected(raises, function, keyword):
    with raises(ParameterError, keyword, parameter="measure"):
        pairwise(X, measure=function)
