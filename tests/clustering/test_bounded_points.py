import numba
import numpy as np
import pytest

from wekabridge.clustering.fast.spaces.bounded_points import BoundedPoints
from wekabridge.clustering.fast.spaces.products import DIRECTION_NORM, Points, compute_cosine, write_direction


@numba.njit
def estimate_cosine(points, norms):
    directions = np.zeros(points.shape, np.int16)
    for row in range(2):
        write_direction(points[row], norms[row], directions[row])
    return compute_cosine(directions[0], directions[1])


@pytest.mark.slow
@pytest.mark.parametrize("column_count", [1, 2, 33, 768, 20_000])
def test_cosine_estimate_is_within_its_error_bound(column_count):
    rng = np.random.default_rng(column_count)
    # In the worst case, every coordinate is rounded by almost 0.5 in the same direction.
    worst_case = np.full(column_count, int(DIRECTION_NORM / column_count**0.5) - 0.501)
    worst_case[0] = np.sqrt(DIRECTION_NORM**2 - (worst_case[1:] ** 2).sum())
    pairs = [[worst_case, worst_case], [worst_case, -worst_case], *rng.normal(size=(50, 2, column_count)) ** 5]
    for points in np.array(pairs):
        norms = np.linalg.norm(points, axis=1)
        geometry = BoundedPoints.from_points(Points(points, points[0], points[0]), points, norms)
        assert abs(estimate_cosine(points, norms) - points[0] @ points[1] / norms.prod()) <= geometry.cosine_error
