"""Cosine, Euclidean, Manhattan, Jaccard, Dice and Pearson."""

import math

import numpy as np

from wekabridge.measures.arithmetic import force_inline
from wekabridge.measures.formula import (
    FALLBACK,
    MIN_DIFFERENCE_RATIO,
    Entry,
    Formula,
    Precomputed,
    RowStatistics,
    Sums,
    multiply_entries,
)
from wekabridge.measures.measure import Measure
from wekabridge.measures.rows import WeightRows

# The rounding error of a correlation, or of a row's relative deviation, that is 0 in exact arithmetic.
_TOLERANCE = 4e-15


def _invert_or_zero(numbers: np.ndarray) -> np.ndarray:
    return 1 / np.where(numbers > 0, numbers, np.inf)


def _precompute_squared_norms(rows: WeightRows, _: Measure) -> Precomputed:
    return Precomputed([rows.sum_per_row(rows.values**2)])


@force_inline
def _compute_dot_term(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    return multiply_entries(a, b)


def _precompute_inverse_norms(rows: WeightRows, _: Measure) -> Precomputed:
    return Precomputed([_invert_or_zero(np.sqrt(rows.sum_per_row(rows.values**2)))])


@force_inline
def _finalize_cosine(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return sums[0] * (x[0] * y[0])


COSINE = Measure(
    "cosine",
    Formula(_precompute_inverse_norms, _compute_dot_term, _finalize_cosine, _finalize_cosine),
    is_similarity=True,
    scale_free=True,
)


@force_inline
def _finalize_jaccard(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return sums[0] / (x[0] + y[0] - sums[0]) if sums[0] else 0.0


JACCARD = Measure(
    "jaccard",
    Formula(_precompute_squared_norms, _compute_dot_term, _finalize_jaccard, _finalize_jaccard),
    is_similarity=True,
)


@force_inline
def _finalize_dice(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return 2 * sums[0] / (x[0] + y[0]) if sums[0] else 0.0


DICE = Measure(
    "dice", Formula(_precompute_squared_norms, _compute_dot_term, _finalize_dice, _finalize_dice), is_similarity=True
)


@force_inline
def _compute_squared_difference(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    return ((a[0] - b[0]) ** 2,)


@force_inline
def _finalize_euclidean(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return math.sqrt(sums[0])


@force_inline
def subtract_overlap(overlap: Sums, x: RowStatistics, y: RowStatistics) -> float:
    """Return the sum of the two rows' totals minus twice their overlap, or FALLBACK if too many digits cancel."""
    combined_total = x[0] + y[0]
    difference = combined_total - 2 * overlap[0]
    return difference if difference >= MIN_DIFFERENCE_RATIO * combined_total else FALLBACK


@force_inline
def _finalize_euclidean_overlap(overlap: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return math.sqrt(subtract_overlap(overlap, x, y))


EUCLIDEAN = Measure(
    "euclidean",
    Formula(_precompute_squared_norms, _compute_squared_difference, _finalize_euclidean, _finalize_euclidean_overlap),
    is_similarity=False,
)


def _precompute_l1_norms(rows: WeightRows, _: Measure) -> Precomputed:
    return Precomputed([rows.sum_per_row(np.abs(rows.values))])


@force_inline
def _compute_absolute_difference(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    return (abs(a[0] - b[0]),)


@force_inline
def get_first_sum(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return sums[0]


@force_inline
def _compute_manhattan_overlap(a: Entry, b: Entry) -> Sums:
    return (min(abs(a[0]), abs(b[0])) if (a[0] > 0) == (b[0] > 0) else 0.0,)


MANHATTAN = Measure(
    "manhattan",
    Formula(
        _precompute_l1_norms, _compute_absolute_difference, get_first_sum, subtract_overlap, _compute_manhattan_overlap
    ),
    is_similarity=False,
)


def _precompute_moments(rows: WeightRows, _: Measure) -> Precomputed:
    means = rows.sum_per_row(rows.values) / rows.column_count
    centred_norms = np.sqrt(
        rows.sum_per_row((rows.values - rows.repeat_per_entry(means)) ** 2)
        + (rows.column_count - rows.entry_counts) * means**2
    )
    offsets = means * math.sqrt(rows.column_count)
    # A constant row has correlation 0 with every row. The rounding error of its mean grows with the column count.
    centred_norms[centred_norms <= _TOLERANCE * max(1, rows.column_count / 16) * np.abs(offsets)] = 0
    scales = _invert_or_zero(centred_norms)
    return Precomputed([scales, means, offsets * scales])


@force_inline
def _compute_centred_product(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    return ((a[0] - x[1]) * (b[0] - y[1]),)


@force_inline
def _flush_to_zero(correlation: float) -> float:
    return correlation if abs(correlation) > _TOLERANCE else 0.0


@force_inline
def _finalize_pearson(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return _flush_to_zero(_finalize_cosine(sums, x, y))


@force_inline
def _finalize_pearson_overlap(overlap: Sums, x: RowStatistics, y: RowStatistics) -> float:
    offset = x[2] * y[2]
    correlation = _finalize_cosine(overlap, x, y) - offset
    is_accurate = abs(offset) * MIN_DIFFERENCE_RATIO < 1 and abs(correlation) >= 1e-6 * abs(offset)
    return _flush_to_zero(correlation) if is_accurate else FALLBACK


PEARSON = Measure(
    "pearson",
    Formula(_precompute_moments, _compute_centred_product, _finalize_pearson, _finalize_pearson_overlap),
    is_similarity=True,
    scale_free=True,
)
