"""Scores of clusterings against class labels, for many seeds at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import wraps
from itertools import islice

import numpy as np

from wekabridge.scores.catalogue import get_scores, score

PURITIES = ("purity", "mean_cluster_purity", "best_cluster_purity")  # interpretations of the thesis's purity
_BLOCK_CELLS = 250_000  # so that a block fits in the CPU cache
_MAX_STACKED_CELLS = 16_000  # larger temporary arrays cost more in page faults than the saved calls

TableFunction = Callable[[np.ndarray], np.ndarray]
# The table that `_score_table` is scoring in this thread, and its intermediate results by function.
_table_cache: ContextVar[tuple[np.ndarray, dict[TableFunction, np.ndarray]]] = ContextVar("table_cache")


def encode_labels(labels: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return the sorted class names, and each label's index among them."""
    classes = sorted(set(labels))
    indices = {name: index for index, name in enumerate(classes)}
    return classes, np.array([indices[label] for label in labels], np.int64)


def iter_contingency_tables(assignments: np.ndarray, classes: np.ndarray, class_count: int = 0) -> Iterator[np.ndarray]:
    """Yield document counts indexed by [class, seed, cluster], for one block of seeds at a time.

    Unassigned documents have cluster -1, and are counted as one additional, last cluster.
    """
    if assignments.min() < 0:
        assignments = np.where(assignments < 0, int(assignments.max()) + 1, assignments.astype(np.int64))
    class_count, cluster_count = int(class_count or classes.max() + 1), int(assignments.max()) + 1
    seeds_per_block = max(1, _BLOCK_CELLS // max(len(classes), class_count * cluster_count))
    for start in range(0, len(assignments), seeds_per_block):
        block = assignments[start : start + seeds_per_block]
        cells = block + cluster_count * np.arange(len(block))[:, None]
        cells += classes * (cluster_count * len(block))
        shape = class_count, len(block), cluster_count
        yield np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)


def count_clusters(assignments: np.ndarray) -> np.ndarray:
    return np.array([np.count_nonzero(np.bincount(run[run >= 0])) for run in assignments], np.int64)


def _cache_per_table(function: TableFunction) -> TableFunction:
    """Share the result of `function` among the scores of one table. Callers must not modify it."""

    @wraps(function)
    def get_result(table: np.ndarray) -> np.ndarray:
        cached_table, results = _table_cache.get((None, {}))
        if table is not cached_table:
            return function(table)
        if function not in results:
            results[function] = function(table)
        return results[function]

    return get_result


@_cache_per_table
def _count_cluster_sizes(table: np.ndarray) -> np.ndarray:
    return table.sum(0)


@_cache_per_table
def _count_documents(table: np.ndarray) -> np.ndarray:
    return _count_cluster_sizes(table).sum(1)


@_cache_per_table
def _count_majorities(table: np.ndarray) -> np.ndarray:
    return table.max(0)


@_cache_per_table
def _count_class_sizes(table: np.ndarray) -> np.ndarray:
    return np.einsum("csk->cs", table)  # faster than sum(2), whose inner axis is short


def _compute_cluster_purities(table: np.ndarray) -> np.ndarray:
    return _count_majorities(table) / np.maximum(_count_cluster_sizes(table), 1)


@score("clustering", "purity", "Purity is the share of documents that belong to their cluster's largest class.")
def purity(table: np.ndarray) -> np.ndarray:
    return _count_majorities(table).sum(1) / _count_documents(table)


@score(
    "clustering",
    "mean cluster purity",
    "Mean cluster purity averages the purity of each cluster, so a small cluster counts as much as a large one.",
)
def mean_cluster_purity(table: np.ndarray) -> np.ndarray:
    return _compute_cluster_purities(table).sum(1) / np.count_nonzero(_count_cluster_sizes(table), axis=1)


@score("clustering", "best cluster purity", "Best cluster purity is that of the purest cluster.")
def best_cluster_purity(table: np.ndarray) -> np.ndarray:
    return _compute_cluster_purities(table).max(1)


def _compute_information(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return count * log2(total / count), which is exactly 0 where the count is 0 or equals the total."""
    values = np.maximum(counts, 1.0)
    np.log2(np.divide(np.maximum(totals, 1.0), values, out=values), out=values)
    return np.multiply(values, counts, out=values)


@score("clustering", "entropy", "Entropy says how mixed the classes are within clusters, in bits.", better="lower")
@_cache_per_table
def entropy(table: np.ndarray) -> np.ndarray:
    return _compute_information(table, _count_cluster_sizes(table)).sum((0, 2)) / _count_documents(table)


@score("clustering", "F-measure", "The F-measure says how well each class is matched by its best cluster.")
def f_measure(table: np.ndarray) -> np.ndarray:
    class_sizes = _count_class_sizes(table)
    # Indexed by [cluster, class, seed], since a maximum over a short inner axis is slow.
    size_sums = np.maximum(class_sizes, 1.0) + _count_cluster_sizes(table).T.astype(float, order="C")[:, None]
    f_scores = 2 * np.divide(table.transpose(2, 0, 1), size_sums, out=size_sums).max(0)
    return (f_scores * class_sizes).sum(0) / class_sizes.sum(0)


@score("clustering", "NMI", "NMI is the information that clusters and classes share, from 0 to 1.")
def nmi(table: np.ndarray) -> np.ndarray:
    total = _count_documents(table)
    class_entropy = _compute_information(_count_class_sizes(table), total).sum(0) / total
    mean_entropy = (
        class_entropy + _compute_information(_count_cluster_sizes(table), total[:, None]).sum(1) / total
    ) / 2
    mutual_information = (class_entropy - entropy(table)).clip(min=0)
    return np.divide(mutual_information, mean_entropy, out=np.ones_like(mean_entropy), where=mean_entropy > 0).clip(
        max=1
    )


@score("clustering", "ARI", "ARI is the agreement on pairs of documents, and is 0 for random clusters.")
def ari(table: np.ndarray) -> np.ndarray:
    def count_pairs(sizes: np.ndarray) -> np.ndarray:
        # Return Python integers, since products of pair counts overflow int64 on a few hundred thousand rows.
        return ((np.einsum("csk,csk->s", sizes, sizes) - totals) // 2).astype(object)

    class_sizes, cluster_sizes = _count_class_sizes(table), _count_cluster_sizes(table)
    totals = _count_documents(table)
    class_pairs, cluster_pairs = count_pairs(class_sizes[:, :, None]), count_pairs(cluster_sizes[None])
    all_pairs = count_pairs(totals[None, :, None])
    numerators = 2 * (count_pairs(table) * all_pairs - class_pairs * cluster_pairs)
    denominators = (class_pairs + cluster_pairs) * all_pairs - 2 * class_pairs * cluster_pairs
    return np.divide(numerators, denominators, out=np.ones(len(totals), object), where=denominators != 0).astype(float)


def _score_table(table: np.ndarray) -> list[np.ndarray]:
    token = _table_cache.set((table, {}))
    try:
        return [entry.function(table) for entry in get_scores("clustering").values()]
    finally:
        _table_cache.reset(token)


def score_tables(tables: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """Compute every score for each seed of each contingency table. Small tables are stacked, to reduce calls."""
    iterator = iter(tables)
    blocks = [
        _score_table(np.hstack([first, *islice(iterator, _MAX_STACKED_CELLS // first.size)])) for first in iterator
    ]
    # Round off the last bits, which depend on the summation order.
    return dict(zip(get_scores("clustering"), np.concatenate(blocks, axis=1).round(12) + 0.0, strict=True))


def score_runs(assignments: np.ndarray, classes: np.ndarray) -> dict[str, np.ndarray]:
    """Compute every score for each row of `assignments`."""
    return score_tables(iter_contingency_tables(assignments, classes))
