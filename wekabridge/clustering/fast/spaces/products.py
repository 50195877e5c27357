"""Dot products of a block of non-contiguous rows with every cluster's sum.

`factors` holds the sums multiplied by `scale`, so that a row only needs centring. BLAS would need a normalised copy of
the table, and its threads would compete with the engine's.
"""

from typing import NamedTuple

import numpy as np

from wekabridge.clustering.fast.spaces.interface import BLOCK_SIZE
from wekabridge.utils.jit import jit_helper

MIN_WIDE_COLUMNS = 32  # With fewer columns, SIMD instructions run across the rows instead of along them.
DIRECTION_NORM = 32000.0  # Each coordinate then fits in int16, and a dot product in int32.
fastmath_step = jit_helper(fastmath={"contract", "reassoc"})
Float4 = tuple[float, float, float, float]


class Points(NamedTuple):
    """Row i is the point `(values[i] - centre) * scale`."""

    values: np.ndarray
    centre: np.ndarray
    scale: np.ndarray


@jit_helper(fastmath={"contract"})
def compute_narrow_products(
    points: Points, rows: np.ndarray, factors: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    """Vectorise across rows, which are centred and transposed into `packed`.

    `packed` and `factors` are zero-padded to a multiple of four table columns.
    """
    for j in range(len(points.centre)):
        centre = points.centre[j]
        for i in range(len(rows)):
            packed[j, i] = points.values[rows[i], j] - centre
    for c in range(len(factors)):
        for j in range(0, len(points.centre), 4):
            t0, t1, t2, t3 = factors[c, j], factors[c, j + 1], factors[c, j + 2], factors[c, j + 3]
            y0, y1, y2, y3, sums = packed[j], packed[j + 1], packed[j + 2], packed[j + 3], out[c]
            for i in range(BLOCK_SIZE):  # A constant trip count avoids a scalar remainder loop.
                partial_sum = sums[i] if j else 0.0
                sums[i] = partial_sum + t0 * y0[i] + t1 * y1[i] + t2 * y2[i] + t3 * y3[i]


@jit_helper  # No fastmath: reassociating the subtraction of the centre could exceed the error bound.
def _subtract(value: float, centre: float) -> float:
    return value - centre


@fastmath_step
def _multiply_add(sums: Float4, factor: float, y: Float4) -> Float4:
    return sums[0] + factor * y[0], sums[1] + factor * y[1], sums[2] + factor * y[2], sums[3] + factor * y[3]


@fastmath_step
def compute_product(points: Points, row: int, factors: np.ndarray) -> float:
    """Return the product of one row with one cluster's sum."""
    total = 0.0
    for j in range(len(points.centre)):
        total += _subtract(points.values[row, j], points.centre[j]) * factors[j]
    return total


@jit_helper
def write_direction(point: np.ndarray, norm: float, out: np.ndarray) -> None:
    """Scale `point` to a length of DIRECTION_NORM, and round it to the int16 array `out`."""
    factor = DIRECTION_NORM / (norm + 1e-100)  # A smaller norm may have underflowed.
    for j in range(len(point)):
        out[j] = np.int32(np.rint(point[j] * factor))


@jit_helper
def compute_cosine(first: np.ndarray, second: np.ndarray) -> float:
    """Estimate the cosine between two results of `write_direction`."""
    total = np.int32(0)
    for j in range(len(first)):
        total = np.int32(total + first[j] * second[j])  # An int32 sum compiles to SIMD multiply-adds of int16.
    return total * DIRECTION_NORM**-2


@fastmath_step
def compute_wide_products(points: Points, rows: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    """Compute tiles of four rows by four clusters, so that each loaded value is used in four products."""
    values, centre, last_row, last_cluster = points.values, points.centre, len(rows) - 1, len(factors) - 1
    for start in range(0, len(rows), 4):
        x0, x1 = values[rows[start]], values[rows[min(start + 1, last_row)]]
        x2, x3 = values[rows[min(start + 2, last_row)]], values[rows[min(start + 3, last_row)]]
        for c0 in range(0, len(factors), 4):
            c1, c2, c3 = min(c0 + 1, last_cluster), min(c0 + 2, last_cluster), min(c0 + 3, last_cluster)
            t0, t1, t2, t3 = factors[c0], factors[c1], factors[c2], factors[c3]
            s0 = s1 = s2 = s3 = (0.0, 0.0, 0.0, 0.0)
            for j in range(len(centre)):
                m = centre[j]
                y = _subtract(x0[j], m), _subtract(x1[j], m), _subtract(x2[j], m), _subtract(x3[j], m)
                s0, s1, s2, s3 = (
                    _multiply_add(s0, t0[j], y),
                    _multiply_add(s1, t1[j], y),
                    _multiply_add(s2, t2[j], y),
                    _multiply_add(s3, t3[j], y),
                )
            for i in range(4):
                out[c0, start + i], out[c1, start + i], out[c2, start + i], out[c3, start + i] = (
                    s0[i],
                    s1[i],
                    s2[i],
                    s3[i],
                )
