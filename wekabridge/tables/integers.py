"""Deciding whether numbers can be class labels."""

import numpy as np

MAX_INTEGER_CLASSES = 30


def are_integers(values: np.ndarray) -> bool:
    return bool(len(values) and (values == np.rint(values)).all() and np.isfinite(values).all())


def are_integer_classes(values: np.ndarray, row_count: int) -> bool:
    """Return whether the sorted, distinct `values` are few integers, or repeated consecutive ones from 0 or 1."""
    if not are_integers(values):
        return False
    is_enumeration = values[0] in (0, 1) and values[-1] - values[0] + 1 == len(values) <= row_count / 2
    return len(values) <= MAX_INTEGER_CLASSES or is_enumeration
