"""SimpleKMeans's initialisation methods. Each returns indices of distinct rows, without duplicates."""

import numpy as np

from wekabridge.clustering.fast import weka_arithmetic as weka
from wekabridge.utils.errors import ParameterError, format_option
from wekabridge.utils.jit import jit_helper, jit_kernel

# The constants of java.util.Random, from its specification.
_MULTIPLIER, _MASK = 0x5DEECE66D, (1 << 48) - 1
_FARTHEST_FIRST_SEED = 1  # SimpleKMeans does not pass its seed to FarthestFirst.


@jit_helper
def _create_random_state(seed: int) -> int:
    return (seed ^ _MULTIPLIER) & _MASK


@jit_helper
def _advance_state(state: int) -> int:
    return (state * _MULTIPLIER + 0xB) & _MASK


@jit_helper
def _draw_int(state: int, bound: int) -> tuple[int, int]:
    """Return the new state and the value of `java.util.Random.nextInt(bound)`."""
    while True:
        state = _advance_state(state)
        bits = state >> 17
        if bound & (bound - 1) == 0:
            return state, (bound * bits) >> 31
        if bits - bits % bound + bound - 1 < 1 << 31:
            return state, bits % bound


def _draw_double(state: int) -> tuple[int, float]:
    """Return the new state and the value of `java.util.Random.nextDouble()`."""
    first = _advance_state(state)
    second = _advance_state(first)
    return second, ((first >> 22 << 27) + (second >> 21)) / (1 << 53)


@jit_kernel(_nrt=False)
def _shuffle_and_select(table: weka.RawTable, seed: int, order: np.ndarray, initial_rows: np.ndarray) -> int:
    state, selected_count = _create_random_state(seed), 0
    for last in range(len(order) - 1, -1, -1):
        state, random_index = _draw_int(state, last + 1)
        order[random_index], order[last] = order[last], order[random_index]
        row, previous = table.rows[order[last]], 0
        while previous < selected_count and not weka.are_rows_equal(table, row, initial_rows[previous]):
            previous += 1
        if previous == selected_count:
            initial_rows[selected_count] = row
            selected_count += 1
            if selected_count == len(initial_rows):
                break
    return selected_count


def select_random_rows(table: weka.RawTable, seed: int, n_clusters: int, order: np.ndarray) -> np.ndarray:
    """Select unequal rows, and shuffle `order` in place as WEKA does: completely, if fewer than `n_clusters` differ."""
    initial_rows = np.empty(min(n_clusters, len(order)), np.uint32)
    return initial_rows[: _shuffle_and_select(table, seed, order, initial_rows)]


_copy_row = jit_kernel(lambda table, row, out: weka.copy_row(table, row, out))


def _compute_distances_to_row(table: weka.RawTable, metric: weka.Metric, index: int, distinct_count: int) -> np.ndarray:
    raw_values, distances = np.empty((1, len(metric.minimum))), np.empty((distinct_count, 1))
    _copy_row(table, table.rows[index], raw_values[0])
    weka.compute_distances(table, metric, raw_values, distances)
    return distances[table.rows, 0]


def select_kmeans_plus_plus_rows(
    table: weka.RawTable, metric: weka.Metric, seed: int, n_clusters: int, distinct_count: int
) -> np.ndarray:
    """Sample each row, as WEKA does, with a probability proportional to its unsquared, unweighted distance."""
    row_count = len(table.rows)
    state, first_index = _draw_int(_create_random_state(seed), row_count)
    indices, min_distances = [first_index], np.full(row_count, np.inf)
    while len(indices) < min(n_clusters, max(row_count, 2)):
        distances = _compute_distances_to_row(table, metric, indices[-1], distinct_count)
        np.minimum(min_distances, distances if metric.is_manhattan else np.sqrt(distances), out=min_distances)
        total = min_distances.cumsum()[-1]  # Unlike `sum`, this adds from left to right.
        state, random_value = _draw_double(state)
        index = int(np.searchsorted((min_distances / (total or 1)).cumsum()[:-1], random_value, side="right"))
        if not min_distances[index]:
            raise ParameterError(
                f"WEKA's k-means++ needs a distinct row for each cluster, and only {len(indices):,} rows are distinct. "
                f"Use {format_option('n_clusters', len(indices))} or less, or random initialisation.",
                parameter="n_clusters",
            )
        indices.append(index)
    return table.rows[indices]


def select_farthest_first_rows(
    table: weka.RawTable, metric: weka.Metric, n_clusters: int, distinct_count: int
) -> np.ndarray:
    """Select rows as WEKA's FarthestFirst does. `metric` is that clusterer's, regardless of SimpleKMeans's distance."""
    row_count = len(table.rows)
    column_count = len(table.columns if isinstance(table, weka.DenseTable) else metric.minimum)
    indices = [_draw_int(_create_random_state(_FARTHEST_FIRST_SEED), row_count)[1]]
    min_distances = np.full(row_count, np.inf)
    while len(indices) < min(n_clusters, row_count):
        np.minimum(
            min_distances,
            np.sqrt(_compute_distances_to_row(table, metric, indices[-1], distinct_count) / column_count),
            out=min_distances,
        )
        min_distances[indices[-1]] = -1
        indices.append(int(min_distances.argmax()))
    # A row that is selected twice loses every tie the second time, so that cluster is dropped immediately.
    return np.array(list(dict.fromkeys(table.rows[indices])), np.uint32)
