"""Scores of a symmetric matrix, computed from its distinct documents and their counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wekabridge.scores.catalogue import Estimate, get_scores, score
from wekabridge.utils.threads import limit_blas_threads

_BLOCK_ROWS, _PRECISION_BLOCK_ROWS = 64, 512
_BUCKET_COUNT = 4096


@dataclass(frozen=True)
class PairMatrix:
    """The argument of a matrix score. Documents i and j have the value `values[groups[i], groups[j]]`.

    Attributes:
        values: The symmetric matrix of the distinct documents. Equal documents are stored once.
        groups: Each document's row index in `values`.
        classes: Each document's class index, or None without labels.
        is_similarity: Whether larger values are closer.

    Examples:
        >>> from wekabridge.scores import score
        >>> @score("matrix", "mean value", "The mean of all entries.", better=None)
        ... def mean_value(matrix):
        ...     return matrix.values[np.ix_(matrix.groups, matrix.groups)].mean()
    """

    values: np.ndarray
    groups: np.ndarray
    classes: np.ndarray | None
    is_similarity: bool
    jackknife_groups: np.ndarray  # each document's, from `assign_jackknife_groups`

    @cached_property
    def counts(self) -> np.ndarray:
        # The number of documents that each row of `values` represents.
        return np.bincount(self.groups)

    @property
    def pair_count(self) -> int:
        return len(self.groups) * (len(self.groups) - 1) // 2

    @cached_property
    def value_statistics(self) -> tuple[int, np.ndarray]:
        # The number of distinct pair values, and their 0.1% and 99.9% quantiles. One sort gives both.
        is_singleton = (self.counts == 1).tolist()
        sorted_values = np.concatenate([row[index + is_singleton[index] :] for index, row in enumerate(self.values)])
        sorted_values.sort()
        distinct_count = 1 + int(np.count_nonzero(sorted_values[1:] != sorted_values[:-1]))
        return distinct_count, sorted_values[[len(sorted_values) // 1000, -1 - len(sorted_values) // 1000]]


@score("matrix", "uniqueness", "Uniqueness is the number of distinct values, in percent of all pairs of documents.")
def uniqueness(matrix: PairMatrix) -> float:
    return 100 * matrix.value_statistics[0] / matrix.pair_count


@score("matrix", "row uniqueness", "Row uniqueness is the percentage of distinct values in a row, averaged over rows.")
def row_uniqueness(matrix: PairMatrix) -> float:
    distinct_count = 0
    for start in range(0, len(matrix.values), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        sorted_values = np.sort(matrix.values[rows])
        distinct_count += int(
            matrix.counts[rows] @ (1 + np.count_nonzero(sorted_values[:, 1:] != sorted_values[:, :-1], axis=1))
        )
    return 100 * distinct_count / len(matrix.groups) ** 2


@score("matrix", "booleans", "Booleans is the percentage of pairs whose value is 0 or 1.", better="lower")
def booleans(matrix: PairMatrix) -> float:
    values, counts, ordered_pairs = matrix.values, matrix.counts, 0
    for start in range(0, len(values), _BLOCK_ROWS):
        block = values[start : start + _BLOCK_ROWS]
        rows, columns = np.divmod(np.flatnonzero((block == 0) | (block == 1)), len(values))
        ordered_pairs += int((counts[rows + start] * (counts[columns] - (rows + start == columns))).sum())
    return 100 * (ordered_pairs / 2) / matrix.pair_count


@score(
    "matrix",
    "gapscore",
    "The gapscore counts the pairs on the wrong side of the best cut-off between same-class pairs and the others.",
    better="lower",
    type=int,
)
def gapscore(matrix: PairMatrix) -> int | None:
    if matrix.classes is None:
        return None
    class_counts = np.zeros((len(matrix.values), matrix.classes.max() + 1))
    np.add.at(class_counts, (matrix.groups, matrix.classes), 1)
    sign = -1 if matrix.is_similarity else 1
    return _count_same_class_pairs(matrix.classes) + _find_best_threshold_delta(
        matrix.values, class_counts, sign, matrix.value_statistics[1]
    )


@score(
    "matrix",
    "same-class pairs",
    "Where the gapscore equals the same-class pairs, no cut-off helps.",
    better=None,
    type=int,
)
def same_class_pairs(matrix: PairMatrix) -> int | None:
    return None if matrix.classes is None else _count_same_class_pairs(matrix.classes)


@score(
    "matrix",
    "precision at 10",
    "Precision at 10 is the share of a document's ten nearest others that have its class, averaged over documents. "
    "It depends only on the order of a measure's values.",
    has_chance_level=True,
)
def precision_at_10(matrix: PairMatrix) -> Estimate | None:
    if matrix.classes is None:
        return None
    from wekabridge.scores.neighbours import estimate_precision  # It imports Numba, which other scores do not need.

    indices = range(len(matrix.values))
    slices = (slice(start, start + _PRECISION_BLOCK_ROWS) for start in indices[::_PRECISION_BLOCK_ROWS])
    blocks = ((indices[rows], matrix.values[rows]) for rows in slices)
    return estimate_precision(blocks, matrix.groups, matrix.classes, matrix.is_similarity, matrix.jackknife_groups)


def score_matrix(matrix: PairMatrix) -> dict[str, Any]:
    """Compute every matrix score in the catalogue, as the record that a results directory stores."""
    record: dict[str, Any] = {}
    with limit_blas_threads():  # the products are small, and BLAS's threads would only spin between them
        for name, entry in get_scores("matrix").items():
            if isinstance(value := entry.function(matrix), Estimate):
                record |= value.to_record(name)
            else:
                record[name] = None if value is None else entry.type(value)
    return record


def _count_same_class_pairs(classes: np.ndarray) -> int:
    return int((np.bincount(classes) ** 2).sum() - len(classes)) // 2


def _to_sort_key(values: np.ndarray) -> np.ndarray:
    """Map floats to integers monotonically, and roughly logarithmically."""
    bits = (values + 0.0).view(np.int64)
    return (bits ^ ((bits >> 63) & np.iinfo(np.int64).max)) >> 2


def _find_best_threshold_delta(values: np.ndarray, class_counts: np.ndarray, sign: int, quantiles: np.ndarray) -> int:
    """Return the best threshold's change to the gapscore, relative to the same-class pair count: 0 or negative.

    A pair within the threshold contributes -1 if its documents share a class, and +1 otherwise. Sorting all pairs is
    slow, so build a histogram first, and sort only the buckets that could contain a better threshold than any edge.
    """
    counts = class_counts.sum(1)
    low, high = np.sort(_to_sort_key(sign * quantiles))
    shift = int((high - low) // _BUCKET_COUNT).bit_length()

    def iter_pair_blocks() -> Iterator[tuple[np.ndarray, ...]]:
        for start in range(0, len(values), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            mask = np.triu(np.ones(values[rows, start:].shape, np.bool_))
            np.fill_diagonal(mask, counts[rows] > 1)  # A diagonal cell is a pair only if its document has duplicates.
            same_class, all_pairs = (
                class_counts[rows] @ class_counts[start:].T,
                np.outer(counts[rows], counts[start:]),
            )
            for pairs in (same_class, all_pairs):
                np.fill_diagonal(pairs, (pairs.diagonal() - counts[rows]) / 2)
            distances = sign * values[rows, start:][mask]
            buckets = ((_to_sort_key(distances) - low) >> shift).clip(-1, _BUCKET_COUNT) + 1
            yield distances, buckets, same_class[mask], all_pairs[mask]

    same_class_totals, pair_totals = np.zeros((2, _BUCKET_COUNT + 2))
    for _, buckets, same_class, all_pairs in iter_pair_blocks():
        same_class_totals += np.bincount(buckets, same_class, len(same_class_totals))
        pair_totals += np.bincount(buckets, all_pairs, len(same_class_totals))
    bucket_deltas = pair_totals - 2 * same_class_totals
    edge_deltas = bucket_deltas.cumsum()
    best_delta = min(0, edge_deltas.min())
    is_candidate = edge_deltas - bucket_deltas - same_class_totals < best_delta
    if not is_candidate.any():
        return int(best_delta)

    candidates = []
    for distances, buckets, same_class, all_pairs in iter_pair_blocks():
        indices = np.flatnonzero(is_candidate[buckets])
        candidates.append((distances[indices], buckets[indices], all_pairs[indices] - 2 * same_class[indices]))
    distances, buckets, pair_deltas = map(np.concatenate, zip(*candidates, strict=True))
    order = distances.argsort()
    cumulative_deltas = pair_deltas[order].cumsum() + np.where(is_candidate, 0, bucket_deltas).cumsum()[buckets[order]]
    is_last_of_value = np.append(np.diff(distances[order]) != 0, True)
    return int(min(best_delta, cumulative_deltas[is_last_of_value].min()))
