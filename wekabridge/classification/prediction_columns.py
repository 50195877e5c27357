"""The columns that every table of predictions has."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import polars as pl


def get_probability_names(classes: Iterable[str]) -> list[str]:
    return [f"probability_{label}" for label in classes]


def build_prediction_frame(
    columns: dict[str, Any], classes: Iterable[str], probabilities: np.ndarray | None
) -> "pl.DataFrame":
    """Build a frame of the `columns` that are not None, followed by the probability of each of `classes`."""
    import polars as pl

    if probabilities is not None:
        columns = columns | dict(zip(get_probability_names(classes), probabilities.T, strict=True))
    return pl.DataFrame({name: values for name, values in columns.items() if values is not None})
