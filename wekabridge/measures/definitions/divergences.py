"""Kullback-Leibler and Jensen-Shannon, which compare rows as distributions over terms."""

import math

import numpy as np

from wekabridge.measures.arithmetic import evaluate_polynomial, force_inline, log
from wekabridge.measures.definitions.geometric import get_first_sum, subtract_overlap
from wekabridge.measures.formula import Entry, Formula, Precomputed, RowStatistics, Sums
from wekabridge.measures.kernels import compute_logs
from wekabridge.measures.measure import Measure
from wekabridge.measures.parameters import Parameter
from wekabridge.measures.rows import WeightRows

# Probabilities within this relative tolerance differ only by the rounding error of their row sums.
_TOLERANCE = 1e-14
# ((1 + d) ln(1 + d) + (1 - d) ln(1 - d)) / d^2 in powers of d^2, which avoids cancellation for small d.
_JS_SERIES = tuple(1 / (n * (2 * n - 1)) for n in range(1, 12))
_MAX_SERIES_ARGUMENT = 0.25


def _normalise_rows(rows: WeightRows) -> np.ndarray:
    return rows.values / rows.repeat_per_entry(rows.sum_per_row(rows.values))


@force_inline
def _subtract_probabilities(a: Entry, b: Entry) -> float:
    difference = a[0] - b[0]
    return difference if abs(difference) > _TOLERANCE * (a[0] + b[0]) else 0.0


def _precompute_kl(rows: WeightRows, measure: Measure) -> Precomputed:
    """Split each smoothed probability into a uniform floor plus an excess.

    An absent term then has an excess of 0 and a log ratio to the floor of 0, so sparse rows stay sparse.
    """
    smoothing = measure.parameters["kl_smoothing"]
    excess = (1 - smoothing) * _normalise_rows(rows)
    log_ratios = compute_logs(1 + excess * (rows.column_count / smoothing))
    return Precomputed([rows.sum_per_row(excess * log_ratios)], excess, log_ratios)


@force_inline
def _compute_kl_term(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    return (abs(_subtract_probabilities(a, b) * (a[1] - b[1])),)


@force_inline
def _compute_kl_overlap(a: Entry, b: Entry) -> Sums:
    return ((a[0] * b[1] + b[0] * a[1]) / 2,)


_SMOOTHING = Parameter(
    "kl_smoothing",
    0.01,
    "The share of each distribution that is spread evenly over all terms.",
    spelling="smoothing",
    is_valid=lambda smoothing: 1e-100 <= smoothing < 1,
    must_be="above 0 and below 1",
)

KL = Measure(
    "kl",
    Formula(_precompute_kl, _compute_kl_term, get_first_sum, subtract_overlap, _compute_kl_overlap),
    is_similarity=False,
    scale_free=True,
    needs_counts=True,
    needs_terms=True,
    takes=(_SMOOTHING,),
)


def _precompute_js(rows: WeightRows, _: Measure) -> Precomputed:
    probabilities = _normalise_rows(rows)
    return Precomputed([math.log(2)], probabilities, probabilities * compute_logs(probabilities))


@force_inline
def _compute_js_term(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    total = a[0] + b[0]
    squared_ratio = (_subtract_probabilities(a, b) / max(total, 1e-300)) ** 2
    series_value = total / 2 * squared_ratio * evaluate_polynomial(squared_ratio, _JS_SERIES)
    direct_value = a[1] + b[1] - total * log(total / 2)
    return (series_value if squared_ratio < _MAX_SERIES_ARGUMENT**2 else direct_value,)


@force_inline
def _finalize_js(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return math.sqrt(sums[0] / 2)


@force_inline
def _compute_js_overlap(a: Entry, b: Entry) -> Sums:
    total = a[0] + b[0]
    return ((total * log(total) - (a[1] + b[1])) / 2,)


@force_inline
def _finalize_js_overlap(overlap: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return math.sqrt(subtract_overlap(overlap, x, y) / 2)


JENSEN_SHANNON = Measure(
    "jensen-shannon",
    Formula(_precompute_js, _compute_js_term, _finalize_js, _finalize_js_overlap, _compute_js_overlap),
    is_similarity=False,
    scale_free=True,
    needs_counts=True,
    needs_terms=True,
)
