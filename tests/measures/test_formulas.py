"""Compare each measure with a high-precision reference implementation, and with the libraries that implement it."""

import math
from decimal import Decimal, localcontext
from statistics import pstdev

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from wekabridge.measures import MEASURES, pairwise


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def norm(a):
    return dot(a, a).sqrt()


def cosine(a, b):
    return dot(a, b) / (norm(a) * norm(b)) if any(a) and any(b) else 0


def euclidean(a, b):
    return norm([x - y for x, y in zip(a, b, strict=True)])


def compute_angle(a, b):
    sine = max(1 - cosine(a, b) ** 2, Decimal(0)).sqrt()
    return math.degrees(math.atan2(sine, cosine(a, b))) + 10


def ts(a, b):
    return float(norm(a) * norm(b)) * math.sin(math.radians(compute_angle(a, b))) / 2


def ss(a, b):
    return math.pi * float(euclidean(a, b) + abs(norm(a) - norm(b))) ** 2 * compute_angle(a, b) / 360


def smtp(a, b, sigmas, penalty=1.0):
    total = 0
    for x, y, sigma in zip(a, b, sigmas, strict=True):
        if x and y:
            total += (1 + (math.exp(-((float(x - y) / sigma) ** 2)) if sigma else x == y)) / 2
        elif x or y:
            total -= penalty
    return (total / sum(bool(x or y) for x, y in zip(a, b, strict=True)) + penalty) / (1 + penalty)


def pairwise_adaptive(a, b, k=None):
    k = k or min(sum(map(bool, a)), sum(map(bool, b)))
    columns = {j for v in (a, b) for j in sorted(range(len(v)), key=lambda j: -v[j])[:k] if v[j]}
    return cosine([a[j] for j in columns], [b[j] for j in columns])


def compute_probabilities(a, smoothing=0):
    total = sum(a)
    return [(1 - smoothing) * x / total + Decimal(smoothing) / len(a) for x in a]


def relative_entropy(p, q):
    return sum(x * (x / y).ln() for x, y in zip(p, q, strict=True) if x != y and x)


def kl(a, b, smoothing=Decimal("0.01")):
    p, q = compute_probabilities(a, smoothing), compute_probabilities(b, smoothing)
    return relative_entropy(p, q) + relative_entropy(q, p)


def jensen_shannon(a, b):
    p, q = compute_probabilities(a), compute_probabilities(b)
    mixture = [(x + y) / 2 for x, y in zip(p, q, strict=True)]
    return math.sqrt(abs(relative_entropy(p, mixture) + relative_entropy(q, mixture)) / 2)


def subtract_mean(a):
    mean = sum(a) / len(a)
    return [x - mean if len(set(a)) > 1 else 0 for x in a]


REFERENCE_FUNCTIONS = {
    "cosine": cosine,
    "euclidean": euclidean,
    "manhattan": lambda a, b: sum(abs(x - y) for x, y in zip(a, b, strict=True)),
    "ts": ts,
    "ss": ss,
    "ts-ss": lambda a, b: ts(a, b) * ss(a, b),
    "smtp": smtp,
    "jaccard": lambda a, b: dot(a, b) / (dot(a, a) + dot(b, b) - dot(a, b)),
    "dice": lambda a, b: 2 * dot(a, b) / (dot(a, a) + dot(b, b)),
    "pearson": lambda a, b: cosine(subtract_mean(a), subtract_mean(b)),
    "pairwise-adaptive": pairwise_adaptive,
    "kl": kl,
    "jensen-shannon": jensen_shannon,
}


def compute_reference(name, X, Y, *arguments):
    if name == "smtp" and not arguments:
        arguments = ([pstdev(column[column > 0].tolist() or [0]) for column in Y.T],)
    X, Y = ([list(map(Decimal, row)) for row in matrix.tolist()] for matrix in (X, Y))
    with localcontext(prec=50):
        return np.array([[float(REFERENCE_FUNCTIONS[name](a, b, *arguments)) for b in Y] for a in X])


def generate_weights(rng, row_count, column_count, are_counts=False):
    X = (
        rng.integers(1, 4, (row_count, column_count)).astype(float)
        if are_counts
        else rng.lognormal(-3, 1, (row_count, column_count))
    )
    is_nonzero = rng.random(X.shape) < rng.uniform(0.1, 1.2)
    is_nonzero[range(row_count), rng.integers(column_count, size=row_count)] = True
    return X * is_nonzero


@pytest.mark.slow
@pytest.mark.parametrize("name", MEASURES)
@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 6, 16, 23]), st.booleans(), st.booleans())
def test_measure_matches_reference(name, seed, column_count, are_counts, is_signed):
    rng = np.random.default_rng(seed)
    Y = generate_weights(rng, 5, column_count, are_counts)
    if is_signed and column_count > 6 and not MEASURES[name].needs_counts:
        Y[:, ::3] *= rng.choice([-1, 1], Y[:, ::3].shape)
    X = np.vstack([generate_weights(rng, 2, column_count, are_counts), Y[0], 2 * Y[1]])
    expected = compute_reference(name, X, Y)
    for x, y in ((X, Y), (csr_array(X), csr_array(Y)), (X, csr_array(Y)), (csr_array(X), Y)):
        np.testing.assert_allclose(
            pairwise(x, y, name), expected, rtol=1e-11, atol=1e-14 if name == "pearson" else 1e-22
        )


@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
@pytest.mark.parametrize("column_count", [3, 40])
@pytest.mark.parametrize("name", [name for name, measure in MEASURES.items() if not measure.is_similarity])
def test_nearly_equal_rows_retain_precision(name, column_count, to_matrix):
    rng = np.random.default_rng(1)
    first = rng.random(column_count) + 1
    # Dividing by the row sum rounds, so probabilities retain fewer digits of a small difference.
    offsets, tolerance = ([1, 0.1, 1e-5], 1e-9) if MEASURES[name].scale_free else ([1, 0.3, 0.1, 1e-5, 1e-12], 1e-11)
    X = np.array([first, *(first + offset * rng.random(column_count) for offset in offsets)])
    np.testing.assert_allclose(
        pairwise(to_matrix(X), measure=name), compute_reference(name, X, X), rtol=tolerance, atol=1e-24
    )


@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
def test_pearson_is_accurate_for_large_offset_and_constant_rows(to_matrix):
    X = np.vstack([1e6 + np.random.default_rng(0).random((4, 30)), np.full(30, 0.1)])
    np.testing.assert_allclose(
        pairwise(to_matrix(X), measure="pearson"), compute_reference("pearson", X, X), rtol=1e-11
    )


@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
def test_parameters_are_applied(to_matrix):
    X = generate_weights(np.random.default_rng(2), 6, 12, are_counts=True)
    sigmas = np.linspace(0, 2, 12)
    for name, parameters, arguments in (
        ("smtp", {"smtp_lambda": 0.25, "sigma": sigmas}, (sigmas.tolist(), 0.25)),
        ("pairwise-adaptive", {"top_k": 2}, (2,)),
        ("pairwise-adaptive", {"top_k": 10**30}, (12,)),
        ("kl", {"kl_smoothing": 0.5}, (Decimal("0.5"),)),
    ):
        expected = compute_reference(name, X, X, *arguments)
        np.testing.assert_allclose(pairwise(to_matrix(X), measure=name, **parameters), expected, rtol=1e-11, atol=1e-22)


@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("name", "scipy_metric"),
    [
        ("cosine", "cosine"),
        ("euclidean", "euclidean"),
        ("manhattan", "cityblock"),
        ("pearson", "correlation"),
        ("jensen-shannon", "jensenshannon"),
    ],
)
def test_measure_matches_scipy(name, scipy_metric, to_matrix):
    X = generate_weights(np.random.default_rng(3), 301, 50)
    np.testing.assert_allclose(
        pairwise(to_matrix(X), measure=name, as_distance=True), cdist(X, X, scipy_metric), 1e-11, 2e-12
    )


def test_jaccard_and_dice_match_scipy_on_sets():
    X = generate_weights(np.random.default_rng(4), 20, 30) > 0
    for name in ("jaccard", "dice"):
        np.testing.assert_allclose(pairwise(X, measure=name, as_distance=True), cdist(X, X, name), atol=2e-12)


def test_ts_ss_and_kl_match_pynndescent():
    from pynndescent.distances import symmetric_kl_divergence, tsss

    X, Y = np.random.default_rng(5).random((2, 6, 20)) + 0.1
    for name, function in (("ts-ss", tsss), ("kl:smoothing=1e-9", symmetric_kl_divergence)):
        expected = [[function.py_func(a, b) for b in Y] for a in X]
        np.testing.assert_allclose(pairwise(X, Y, name), expected, rtol=1e-5)
