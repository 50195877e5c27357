"""The error bound: the maximum difference between an estimated distance and the one that WEKA computes.

Let eps = 2^-52, twice the error of one rounding. For a cluster c of n rows, let m be the exact weighted mean of its
points y, and rho the weighted mean of their norms. Both WEKA's centroid and the estimated one differ from m:

- WEKA sums n raw values, divides, and normalises. In a column of width w and maximum magnitude A, the error is below
  (n + 8) eps A / w. Over all columns it is (n + 8) eps H, where H = |A / w| is the table's `condition_number`. A large
  offset with a small range inflates H, and with it the bound, until every row is assigned exactly. Sums of
  non-integer weights are rounded too, here and in WEKA, so H is then multiplied by 3.
- The cluster sums are updated incrementally. Each update, and each of `rounding_count` further operations, has an error
  below eps times the weighted norms of all rows in the sum during that iteration. `drift` accumulates these errors, so
  the error of the estimated centroid is below the drift divided by the cluster's weight.

Let E be the maximum over the clusters of the sum of the two, and R = |y| + rho + E, which bounds the distance from y
to c. Centroid errors change a squared distance by less than 4 E R. All other rounding occurs in sums of products no
larger than R^2: WEKA's sum over the columns, the dot products, and the centroid's squared norm. `kappa` is eps times
the number of their terms, plus 32 for the single operations. So the estimate and WEKA's value differ by less than

    kappa R^2 + 4 E R  <=  slack(|y|) + slack(rho + E),    where slack(r) = 2 kappa r^2 + 4 E r + absolute_error

Modes and medians are exact. `absolute_error` covers underflow, the rounding of sums that include nominal mismatches,
and all rounding in a Manhattan distance, which is below kappa times the sum of A / w in each of its few sums.

The estimate assigns a row if the upper bound for its nearest centroid is below the lower bound for every other one.
Otherwise the candidate centroids, and the row's distances to them, are computed with WEKA's exact arithmetic.
"""

from typing import NamedTuple

import numpy as np

from wekabridge.clustering.fast.spaces.interface import EPSILON, Clusters, Moves
from wekabridge.clustering.fast.spaces.space import Space
from wekabridge.utils.jit import jit_helper


class ClusterErrors(NamedTuple):
    """The per-cluster terms of the error bound."""

    mass: np.ndarray  # sum of the members' weighted norms
    drift: np.ndarray
    slack: np.ndarray
    update_counts: np.ndarray  # in the current iteration
    peak_mass: np.ndarray


@jit_helper
def allocate_errors(n_clusters: int) -> ClusterErrors:
    return ClusterErrors(
        np.zeros(n_clusters), np.zeros(n_clusters), np.zeros(n_clusters), np.zeros(n_clusters), np.zeros(n_clusters)
    )


@jit_helper
def compute_slack(space: Space, norm: float, error: float) -> float:
    return norm * (2 * space.kappa * norm + 4 * error) + space.absolute_error


@jit_helper
def accumulate_drift(space: Space, errors: ClusterErrors, moves: Moves, move_count: int) -> None:
    for move in range(move_count):
        mass = space.weights[moves.rows[move]] * space.norms[moves.rows[move]]
        for cluster, mass_change in ((moves.sources[move], -mass), (moves.targets[move], mass)):
            if cluster >= 0:
                errors.update_counts[cluster] += 1
                errors.peak_mass[cluster] += mass
                errors.mass[cluster] += mass_change
    for cluster in range(len(errors.drift)):
        if errors.update_counts[cluster]:
            errors.drift[cluster] += (
                EPSILON * (errors.update_counts[cluster] + space.rounding_count) * errors.peak_mass[cluster]
            )
        errors.update_counts[cluster], errors.peak_mass[cluster] = 0, abs(errors.mass[cluster])


@jit_helper
def compute_centroid_error(clusters: Clusters, errors: ClusterErrors, condition_number: float) -> float:
    """Return E, as the module's docstring defines it."""
    error = 0.0
    for cluster in range(len(clusters.sizes)):
        if clusters.sizes[cluster]:
            error = max(
                error,
                (clusters.sizes[cluster] + 8) * EPSILON * condition_number
                + errors.drift[cluster] / clusters.weight[cluster],
            )
    return error


@jit_helper
def subtract_slack(space: Space, clusters: Clusters, errors: ClusterErrors, error: float) -> None:
    """Subtract each cluster's slack from its estimates, and make the estimates of dropped clusters infinite."""
    for cluster in range(len(clusters.offset)):
        if cluster < len(clusters.sizes) and clusters.sizes[cluster]:
            errors.slack[cluster] = compute_slack(
                space, abs(errors.mass[cluster]) / clusters.weight[cluster] + error, error
            )
            clusters.offset[cluster] -= errors.slack[cluster]
        else:
            clusters.offset[cluster], clusters.scale[cluster] = np.inf, 0.0
