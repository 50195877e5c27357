"""SMTP, the similarity measure for text processing (Lin, Jiang and Lee, 2014)."""

from typing import Any

import numpy as np

from wekabridge.measures.arithmetic import exp_negative, force_inline
from wekabridge.measures.formula import MAX_COLUMNS_WITHOUT_BLAS, Entry, Formula, Precomputed, RowStatistics, Sums
from wekabridge.measures.measure import Measure
from wekabridge.measures.parameters import Parameter
from wekabridge.measures.rows import WeightRows
from wekabridge.utils.errors import ParameterError, format_option

# Weights within this relative tolerance differ only by rounding error, which a sigma of 0 would otherwise amplify.
_TOLERANCE = 2e-15
_MIN_SIGMA = 1e-200


def _learn_sigma(rows: WeightRows, parameters: dict[str, Any]) -> np.ndarray:
    """Return the population standard deviation of each term's non-zero weights, unless `sigma` is specified."""
    if parameters["sigma"] is not None:
        return np.asarray(parameters["sigma"], np.float64)
    nonzero = np.flatnonzero(rows.values)
    if rows.column_count <= MAX_COLUMNS_WITHOUT_BLAS:
        nonzero = nonzero[np.argsort(rows.values[nonzero])]  # Makes the sums independent of row order, bit for bit.
    columns, values = rows.get_entry_columns()[nonzero].astype(np.intp), rows.values[nonzero]
    counts = np.maximum(np.bincount(columns, minlength=rows.column_count), 1)
    means = np.bincount(columns, values, rows.column_count) / counts
    return np.sqrt(np.bincount(columns, (values - means[columns]) ** 2, rows.column_count) / counts)


def _precompute_smtp(rows: WeightRows, measure: Measure) -> Precomputed:
    if measure.parameters["centroid"] != _CENTROID.default:
        raise ParameterError(
            f"{measure.label} applies only to k-means on document vectors ({format_option('method', 'vectors')}). "
            "There are no centroids here, so omit `centroid`.",
            parameter="centroid",
        )
    sigma = measure.learnt
    assert sigma is not None
    if sigma.ndim and len(sigma) != rows.column_count:
        raise ParameterError(
            f"sigma has {len(sigma):,} values, but the rows have {rows.column_count:,} columns. "
            "Specify one number, or one per column.",
            parameter="sigma",
        )
    inverse_sigma = np.broadcast_to(1 / np.maximum(sigma, _MIN_SIGMA), rows.column_count)
    term_counts = rows.sum_per_row(np.sign(rows.values))
    return Precomputed(
        [term_counts, measure.parameters["smtp_lambda"]], auxiliary=inverse_sigma[rows.get_entry_columns()]
    )


@force_inline
def _compute_overlap(a: Entry, b: Entry) -> Sums:
    difference = abs(a[0] - b[0])
    difference = difference if difference > _TOLERANCE * (a[0] + b[0]) else 0.0
    return (1 + exp_negative((difference * a[1]) ** 2)) / 2, 1.0


@force_inline
def _compute_term(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    agreement, shared_count = _compute_overlap(a, b)[0], 1.0 if min(a[0], b[0]) > 0 else 0.0
    return shared_count * agreement, shared_count


@force_inline
def _finalize_smtp(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    agreement, shared_count, penalty = sums[0], sums[1], x[1]
    return (agreement + penalty * shared_count) / ((1 + penalty) * max(x[0] + y[0] - shared_count, 1.0))


@force_inline
def _finalize_numerator(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return (sums[0] + x[1] * sums[1]) / (1 + x[1])


# SMTP times the number of terms in either document. Comparing a document with a set sums these values.
SMTP_NUMERATOR = Formula(
    _precompute_smtp,
    _compute_term,
    _finalize_numerator,
    _finalize_numerator,
    _compute_overlap,
    learn_parameter=_learn_sigma,
)

_LAMBDA = Parameter(
    "smtp_lambda",
    1.0,
    "The penalty for a term that is in only one of the two documents.",
    spelling="lambda",
    is_valid=lambda penalty: 0 <= penalty <= 1e100,
    must_be="a finite number, 0 or more",
)
_SIGMA = Parameter(
    "sigma",
    None,
    "The spread of a term's weights. By default each term's own deviation is estimated from the documents.",
    read=lambda sigma: np.asarray(sigma, np.float64).tolist(),
    is_valid=lambda sigma: np.ndim(sigma) <= 1 and 0 <= np.min(sigma) <= np.max(sigma) < np.inf,
    must_be="a finite number, 0 or more, or one such number for each column",
)
_CENTROID = Parameter(
    "centroid",
    "members",
    "What k-means on vectors compares a document with: a cluster's members, or their mean.",
    read=str,
    is_valid=lambda kind: kind in ("members", "mean"),
    must_be="members or mean",
)

SMTP = Measure(
    "smtp",
    Formula(
        _precompute_smtp, _compute_term, _finalize_smtp, _finalize_smtp, _compute_overlap, learn_parameter=_learn_sigma
    ),
    is_similarity=True,
    needs_counts=True,
    takes=(_LAMBDA, _SIGMA, _CENTROID),
)
