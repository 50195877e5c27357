"""Nominal columns. A centroid holds the mode of its members, and each mismatching label adds 1 to a distance.

Each (column, label) pair has a code: its index in a one-hot encoding. A row stores the codes of its labels, except that
a sparse row omits each column's first label. For a table without nominal columns, `nominal` and `modes` are None.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from wekabridge.clustering.fast.spaces.interface import BLOCK_SIZE, Clusters, Moves, OrderedRows
from wekabridge.utils.jit import jit_helper, jit_overload


class NominalColumns(NamedTuple):
    columns: np.ndarray
    offsets: np.ndarray  # the first code of each of `columns`, followed by the code count
    indptr: np.ndarray
    codes: np.ndarray

    @classmethod
    def from_matrix(cls, matrix: Any, label_counts: np.ndarray) -> Self | None:
        if not len(columns := np.flatnonzero(label_counts)):
            return None
        labels, offsets = matrix[:, columns], np.append(0, label_counts[columns].cumsum())
        if isinstance(labels, np.ndarray):
            indptr, codes = np.arange(len(labels) + 1) * len(columns), (offsets[:-1] + labels).ravel()
        else:
            labels.sort_indices()
            indptr, codes = labels.indptr, offsets[labels.indices] + labels.data
        return cls(columns, offsets, indptr.astype(np.uint64), codes.astype(np.uint32))


class Modes(NamedTuple):
    label_weights: np.ndarray  # [cluster, code]: total weight of the members with that label
    labels: np.ndarray  # [cluster, nominal column]
    mismatches: np.ndarray  # [cluster]: mismatch count of a row with the first label in every column
    mismatch_deltas: np.ndarray  # [cluster // 4, code, cluster % 4]: that label's change to `mismatches`
    products: np.ndarray


def allocate_modes(nominal: NominalColumns | None, n_clusters: int) -> Modes | None:
    raise NotImplementedError


def update_modes(
    nominal: NominalColumns | None,
    modes: Any,
    clusters: Clusters,
    weights: np.ndarray,
    moves: Moves,
    move_count: int,
    ordered_rows: OrderedRows,
) -> None:
    """Update the modes for the first `move_count` moves.

    A sum of non-integer weights depends on its order, which can decide a tie. For such weights, `label_weights` is
    recomputed from `ordered_rows`, in WEKA's order.
    """
    raise NotImplementedError


def add_mismatches(
    nominal: NominalColumns | None,
    modes: Any,
    scale: np.ndarray,
    block: np.ndarray,
    products: np.ndarray,
    first_column: int,
) -> tuple[np.ndarray, int]:
    """Return the block's products, adjusted so that estimates include label mismatches, and their first column."""
    raise NotImplementedError


def write_modes(nominal: NominalColumns | None, modes: Any, cluster: int, out: np.ndarray) -> None:
    raise NotImplementedError


jit_overload(allocate_modes, None)(lambda nominal, n_clusters: None)
jit_overload(update_modes, None)(lambda nominal, modes, clusters, weights, moves, move_count, ordered_rows: None)
jit_overload(add_mismatches, None)(
    lambda nominal, modes, scale, block, products, first_column: (products, first_column)
)
jit_overload(write_modes, None)(lambda nominal, modes, cluster, out: None)


@jit_overload(allocate_modes, NominalColumns)
def _allocate_modes(nominal: NominalColumns, n_clusters: int) -> Modes:
    code_count, labels = nominal.offsets[-1], np.zeros((n_clusters, len(nominal.columns)), np.int64)
    mismatch_deltas = np.zeros((n_clusters // 4 + 1, code_count, 4), np.int64)
    return Modes(
        np.zeros((n_clusters, code_count)),
        labels,
        np.zeros(n_clusters),
        mismatch_deltas,
        np.zeros((n_clusters + 3, BLOCK_SIZE + 8)),
    )


@jit_helper
def _update_label_weights(
    nominal: NominalColumns,
    label_weights: np.ndarray,
    clusters: Clusters,
    weights: np.ndarray,
    moves: Moves,
    move_count: int,
) -> None:
    for move in range(move_count):
        row, source, target = moves.rows[move], moves.sources[move], moves.targets[move]
        for entry in range(nominal.indptr[row], nominal.indptr[row + 1]):
            label_weights[target, nominal.codes[entry]] += weights[row]
            if source >= 0:
                label_weights[source, nominal.codes[entry]] -= weights[row]
    for cluster in range(len(label_weights)):
        for column in range(len(nominal.columns)):
            first_code, remaining_weight = nominal.offsets[column], clusters.weight[cluster]
            for code in range(first_code + 1, nominal.offsets[column + 1]):
                remaining_weight -= label_weights[cluster, code]
            label_weights[cluster, first_code] = remaining_weight


@jit_helper
def _recompute_label_weights(
    nominal: NominalColumns, label_weights: np.ndarray, labels: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> None:
    label_weights[:] = 0.0
    for index in range(len(rows)):
        row = rows[index]
        entry, end, cluster = np.int64(nominal.indptr[row]), np.int64(nominal.indptr[row + 1]), labels[row]
        for column in range(len(nominal.columns) * (cluster >= 0)):
            is_stored = entry < end and nominal.codes[entry] < nominal.offsets[column + 1]
            label_weights[cluster, nominal.codes[entry] if is_stored else nominal.offsets[column]] += weights[index]
            entry += is_stored


@jit_overload(update_modes, NominalColumns)
def _update_modes(
    nominal: NominalColumns,
    modes: Modes,
    clusters: Clusters,
    weights: np.ndarray,
    moves: Moves,
    move_count: int,
    ordered_rows: OrderedRows,
) -> None:
    if len(ordered_rows.rows):
        _recompute_label_weights(nominal, modes.label_weights, clusters.labels, ordered_rows.rows, ordered_rows.weights)
    else:
        _update_label_weights(nominal, modes.label_weights, clusters, weights, moves, move_count)
    for cluster in range(len(modes.label_weights)):
        modes.mismatches[cluster] = clusters.changed_mode_counts[cluster] = 0
        for column in range(len(nominal.columns)):
            first_code, end = nominal.offsets[column], nominal.offsets[column + 1]
            mode = first_code
            for code in range(first_code + 1, end):
                mode = code if modes.label_weights[cluster, code] > modes.label_weights[cluster, mode] else mode
            for code in range(first_code + 1, end):
                modes.mismatch_deltas[cluster // 4, code, cluster % 4] = np.int64(code != mode) - np.int64(
                    first_code != mode
                )
            modes.mismatches[cluster] += mode != first_code
            clusters.changed_mode_counts[cluster] += modes.labels[cluster, column] != mode - first_code
            modes.labels[cluster, column] = mode - first_code


@jit_overload(add_mismatches, NominalColumns)
def _add_mismatches(
    nominal: NominalColumns, modes: Modes, scale: np.ndarray, block: np.ndarray, products: np.ndarray, first_column: int
) -> tuple[np.ndarray, int]:
    """Process four clusters per step, since loading a row's codes dominates the cost."""
    out, mismatch_deltas = modes.products, modes.mismatch_deltas
    for c in range(0, len(products), 4):
        for i in range(len(block)):
            n0 = n1 = n2 = n3 = 0
            for entry in range(nominal.indptr[block[i]], nominal.indptr[block[i] + np.uint32(1)]):
                deltas = mismatch_deltas[c // 4, nominal.codes[entry]]
                n0, n1, n2, n3 = n0 + deltas[0], n1 + deltas[1], n2 + deltas[2], n3 + deltas[3]
            out[c, i], out[c + 1, i], out[c + 2, i], out[c + 3, i] = n0, n1, n2, n3
    for c in range(len(products)):
        factor, base, numeric_products = (
            1 / scale[c] if scale[c] else 0.0,
            modes.mismatches[c],
            products[c, first_column:],
        )
        for i in range(len(block)):
            out[c, i] = numeric_products[i] - (base + out[c, i]) * factor
    return out[: len(products)], 0


@jit_overload(write_modes, NominalColumns)
def _write_modes(nominal: NominalColumns, modes: Modes, cluster: int, out: np.ndarray) -> None:
    for column in range(len(nominal.columns)):
        out[nominal.columns[column]] = modes.labels[cluster, column]
