"""TS-SS (Heidarian and Dinneen, 2016): the area of a triangle times the area of a sector."""

import math
from collections.abc import Callable

import numpy as np

from wekabridge.measures.arithmetic import atan_of_ratio, force_inline
from wekabridge.measures.formula import FALLBACK, MIN_DIFFERENCE_RATIO, Entry, Formula, Precomputed, RowStatistics, Sums
from wekabridge.measures.measure import Measure
from wekabridge.measures.rows import WeightRows

_ANGLE_OFFSET = math.radians(10)
_SIN_OFFSET, _COS_OFFSET = math.sin(_ANGLE_OFFSET), math.cos(_ANGLE_OFFSET)

# With u and v the unit vectors: |u - v|^2, |u + v|^2, |A| |B|, and the sector's radius, which is the Euclidean
# distance of A and B plus the difference of their magnitudes.
Geometry = tuple[float, float, float, float]


def _precompute_norms(rows: WeightRows, _: Measure) -> Precomputed:
    squared_norms = rows.sum_per_row(rows.values**2)
    norms = np.sqrt(squared_norms)
    return Precomputed([squared_norms, norms, 1 / norms])


@force_inline
def _compute_term(a: Entry, b: Entry, x: RowStatistics, y: RowStatistics) -> Sums:
    u, v, difference = a[0] * x[2], b[0] * y[2], a[0] - b[0]
    return (u - v) ** 2, (u + v) ** 2, difference * difference, difference * (a[0] + b[0])


@force_inline
def _compute_geometry(sums: Sums, x: RowStatistics, y: RowStatistics) -> Geometry:
    # Computing |A| - |B| as (A.A - B.B) / (|A| + |B|) avoids cancellation when the norms are close.
    return sums[0], sums[1], x[1] * y[1], math.sqrt(sums[2]) + abs(sums[3]) / (x[1] + y[1])


@force_inline
def _compute_geometry_from_dot(overlap: Sums, x: RowStatistics, y: RowStatistics) -> Geometry:
    cosine = overlap[0] * (x[2] * y[2])
    cosine = cosine if abs(cosine) < 1 - MIN_DIFFERENCE_RATIO else FALLBACK
    return 2 - 2 * cosine, 2 + 2 * cosine, x[1] * y[1], math.sqrt(x[0] + y[0] - 2 * overlap[0]) + abs(x[1] - y[1])


@force_inline
def _compute_triangle_area(geometry: Geometry) -> float:
    squared_difference, squared_sum, norm_product, _ = geometry
    sine, cosine = math.sqrt(squared_difference * squared_sum) / 2, (squared_sum - squared_difference) / 4
    return norm_product * (sine * _COS_OFFSET + cosine * _SIN_OFFSET) / 2


@force_inline
def _compute_sector_area(geometry: Geometry) -> float:
    squared_difference, squared_sum, _, radius = geometry
    # 2 atan2(|u - v|, |u + v|), which unlike arccos is accurate near 0.
    acute_angle = 2 * atan_of_ratio(math.sqrt(squared_difference * squared_sum), max(squared_difference, squared_sum))
    angle = acute_angle if squared_difference <= squared_sum else math.pi - acute_angle
    return radius * radius * (angle + _ANGLE_OFFSET) / 2


@force_inline
def _multiply_areas(geometry: Geometry) -> float:
    return _compute_triangle_area(geometry) * _compute_sector_area(geometry)


@force_inline
def _finalize_ts(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return _compute_triangle_area(_compute_geometry(sums, x, y))


@force_inline
def _finalize_ts_overlap(overlap: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return _compute_triangle_area(_compute_geometry_from_dot(overlap, x, y))


@force_inline
def _finalize_ss(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return _compute_sector_area(_compute_geometry(sums, x, y))


@force_inline
def _finalize_ss_overlap(overlap: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return _compute_sector_area(_compute_geometry_from_dot(overlap, x, y))


@force_inline
def _finalize_ts_ss(sums: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return _multiply_areas(_compute_geometry(sums, x, y))


@force_inline
def _finalize_ts_ss_overlap(overlap: Sums, x: RowStatistics, y: RowStatistics) -> float:
    return _multiply_areas(_compute_geometry_from_dot(overlap, x, y))


def _build_measure(name: str, finalize: Callable[..., float], finalize_overlap: Callable[..., float]) -> Measure:
    return Measure(
        name,
        Formula(_precompute_norms, _compute_term, finalize, finalize_overlap),
        is_similarity=False,
        needs_terms=True,
    )


TS = _build_measure("ts", _finalize_ts, _finalize_ts_overlap)
SS = _build_measure("ss", _finalize_ss, _finalize_ss_overlap)
TS_SS = _build_measure("ts-ss", _finalize_ts_ss, _finalize_ts_ss_overlap)
