"""Construction of a `Space`: the representation of a table for distance estimates, shared by all seeds."""

from typing import Any, NamedTuple

import numpy as np

from wekabridge.clustering.fast import weka_arithmetic as weka
from wekabridge.clustering.fast.preprocessing import PreparedData
from wekabridge.clustering.fast.spaces import interface
from wekabridge.clustering.fast.spaces.bounded_points import BoundedPoints
from wekabridge.clustering.fast.spaces.gram import CompressedMatrix, Gram, SparsePoints
from wekabridge.clustering.fast.spaces.medians import SortedColumns
from wekabridge.clustering.fast.spaces.nominal import NominalColumns
from wekabridge.clustering.fast.spaces.points import compute_squared_norms
from wekabridge.clustering.fast.spaces.products import MIN_WIDE_COLUMNS, Points
from wekabridge.utils.jit import jit_overload
from wekabridge.utils.resources import check_memory
from wekabridge.utils.threads import map_row_blocks

Geometry = Points | BoundedPoints | Gram | SparsePoints | SortedColumns
_MIN_BOUNDED_TERMS = 2000  # With fewer columns times clusters, computing every product is faster than keeping bounds.


class Space(NamedTuple):
    """Each distinct row as a point y: its numeric values, normalised and scaled for duplicate columns.

    The fields from `norms` on are the constants that `error_bound` defines.
    """

    geometry: Geometry
    nominal: NominalColumns | None
    row_repeats: np.ndarray  # the number of occurrences of each distinct row
    weights: np.ndarray  # summed over each row's duplicates
    has_integer_weights: bool
    norms: np.ndarray  # |y|
    max_norm: float
    condition_number: float
    kappa: float
    absolute_error: float
    rounding_count: int


@jit_overload(interface.write_exact_centroid, Points, BoundedPoints, Gram, SparsePoints)
def _write_mean(
    geometry: Geometry,
    state: Any,
    table: weka.RawTable,
    order: np.ndarray,
    labels: np.ndarray,
    cluster: int,
    out: np.ndarray,
) -> None:
    weka.compute_mean(table, order, labels, cluster, out)


def choose_geometry(data: PreparedData, is_manhattan: bool, n_clusters: int, seed_count: int) -> type[Geometry]:
    """Return the fastest geometry whose memory is of the order of the table. No result depends on the choice."""
    row_count, column_count = data.matrix.shape
    if is_manhattan:
        return SortedColumns
    if data.is_sparse:
        return SparsePoints
    gram_cost = row_count * (column_count + 30 * seed_count)
    points_cost = 25 * seed_count * (n_clusters + 4) * (column_count + 20)
    if gram_cost < points_cost and row_count <= max(2 * column_count, 4000):
        return Gram
    is_wide = column_count >= max(MIN_WIDE_COLUMNS, _MIN_BOUNDED_TERMS / n_clusters, n_clusters / 8)
    return BoundedPoints if is_wide and not data.label_counts.any() else Points


def _build_dense_points(values: np.ndarray, width: np.ndarray, column_repeats: np.ndarray) -> Points:
    if (is_extreme := np.isfinite(width) & (np.abs(np.log10(width)) > 100)).any():
        # Products with 1 / width could overflow or underflow. Scaling by a power of two is exact.
        exponents = np.where(is_extreme, -np.frexp(width)[1], 0)
        values, width = np.ldexp(values, exponents), np.ldexp(width, exponents)
    # Errors grow with |y|. Centring on the median keeps |y| small for most rows, even with outliers.
    sample = np.sort(values[:: max(1, len(values) // 15)], axis=0)
    return Points(values, sample[len(sample) // 2].copy(), np.sqrt(column_repeats) / width)


def _build_dense_geometry(
    geometry_type: type[Geometry], values: np.ndarray, width: np.ndarray, column_repeats: np.ndarray, jobs: int | None
) -> tuple[Geometry, np.ndarray]:
    """Return the geometry and each row's squared norm."""
    points = _build_dense_points(values, width, column_repeats)
    if geometry_type is Gram:
        centred = points.values - points.centre
        gram = Gram.from_points(np.multiply(centred, points.scale, out=centred), jobs)
        return gram, gram.values.diagonal().copy()
    squared_norms = np.empty(len(values))
    padded_count = values.shape[1] + -values.shape[1] % 64  # for unrolled SIMD with no remainder loop
    directions = np.zeros((len(values), padded_count if geometry_type is BoundedPoints else 0), np.int16)

    def compute_band(band: slice) -> None:
        compute_squared_norms(points._replace(values=points.values[band]), squared_norms[band], directions[band])

    map_row_blocks(compute_band, values, jobs)
    if geometry_type is BoundedPoints:
        return BoundedPoints.from_points(points, directions, np.sqrt(squared_norms)), squared_norms
    return points, squared_norms


def _build_sparse_geometry(
    geometry_type: type[Geometry], values: Any, width: np.ndarray, column_repeats: np.ndarray, row_repeats: np.ndarray
) -> tuple[Geometry, np.ndarray]:
    """Return the geometry and each row's squared Euclidean norm, or its Manhattan norm for SortedColumns."""
    from scipy.sparse import csr_array

    raw = csr_array(values)
    scaled = csr_array((raw.data / width[raw.indices], raw.indices, raw.indptr), raw.shape)
    if geometry_type is SortedColumns:
        columns = SortedColumns.from_csc(raw.tocsc(), width, column_repeats.astype(float), row_repeats)
        return columns, abs(scaled) @ column_repeats
    geometry = SparsePoints(CompressedMatrix.from_scipy(scaled), CompressedMatrix.from_scipy(scaled.tocsc()))
    return geometry, scaled.power(2).sum(axis=1)


def build_space(data: PreparedData, metric: weka.Metric, geometry_type: type[Geometry], jobs: int | None) -> Space:
    (row_count, column_count), table = data.matrix.shape, data.table
    cell_count = {Points: 0, BoundedPoints: data.matrix.size // 4, Gram: data.matrix.size + row_count**2}.get(
        geometry_type, 6 * data.matrix.size
    )
    check_memory(8 * cell_count, "The fast engine", "Use a smaller table.")
    row_repeats, weights = np.ones(row_count, np.uint32), table.weights
    if row_count < len(table.rows):
        row_repeats, weights = np.bincount(table.rows).astype(np.uint32), np.bincount(table.rows, table.weights)
    has_integer_weights = bool(data.is_unweighted or (not (table.weights % 1).any() and weights.sum() < 2**53))
    column_repeats = np.bincount(data.columns, minlength=column_count)
    width = np.where(data.label_counts, np.inf, metric.width)  # Points exclude nominal columns.
    if geometry_type in (Points, BoundedPoints, Gram):
        geometry, squared_norms = _build_dense_geometry(geometry_type, data.matrix, width, column_repeats, jobs)
    else:
        geometry, squared_norms = _build_sparse_geometry(geometry_type, data.matrix, width, column_repeats, row_repeats)

    # An upper bound, in widths, on the distance of a column's values from 0 and from each other.
    underflow = np.finfo(float).tiny / min(table.weights.min(), 1)
    magnitudes = (np.abs(data.minima) + (data.maxima - data.minima) + underflow) / width
    condition_number = np.sqrt((column_repeats * magnitudes**2).sum()) * (1 if has_integer_weights else 3)
    is_gram_based = geometry_type not in (Points, BoundedPoints)
    kappa = interface.EPSILON * (len(data.columns) + column_count + is_gram_based * row_count + 32)
    absolute_error = interface.UNDERFLOW_TOLERANCE + 2 * kappa * np.count_nonzero(data.label_counts)
    if geometry_type is SortedColumns:
        condition_number, absolute_error = (0.0, absolute_error + 8 * kappa * (column_repeats * magnitudes).sum())
    norms = np.sqrt(squared_norms, out=squared_norms)
    return Space(
        geometry=geometry,
        nominal=NominalColumns.from_matrix(data.matrix, data.label_counts),
        row_repeats=row_repeats,
        weights=weights,
        has_integer_weights=has_integer_weights,
        norms=norms,
        max_norm=float(norms.max()),
        condition_number=float(condition_number),
        kappa=kappa,
        absolute_error=float(absolute_error),
        rounding_count=4 + (int(np.diff(table.indptr).max()) if isinstance(table, weka.SparseTable) else 0),
    )
