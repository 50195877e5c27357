"""The check for values that overflow when a clusterer sums them."""

import numpy as np

from wekabridge.utils.errors import InputError


def check_overflow(values: np.ndarray, row_count: float, name: object) -> None:
    """Raise if a sum of `values` can overflow. `row_count` is the greater of the number of rows and their weight."""
    max_magnitude = max(np.fmax.reduce(values, axis=None, initial=0), -np.fmin.reduce(values, axis=None, initial=0))
    if max_magnitude > np.finfo(float).max / (4 * max(row_count, 1)):
        raise InputError(
            f"{name} contains values that are infinite, or that overflow once added up. "
            "WEKA would assign every row to one cluster, so remove them."
        )
