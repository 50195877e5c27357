"""Reading cluster assignments from an AddCluster output file."""

from pathlib import Path

import numpy as np

from wekabridge.clustering.clusterer import UNCLUSTERED
from wekabridge.utils.errors import InputError


def read_clusters(path: Path, expected_rows: int | None = None) -> np.ndarray:
    """Return each row's zero-based cluster, or UNCLUSTERED. The other columns are checked for shape, and not parsed."""
    from wekabridge.arff import read_attributes, read_columns
    from wekabridge.datasets.class_column import is_cluster_attribute

    attribute = read_attributes(path)[-1]
    if not is_cluster_attribute(attribute):
        raise InputError(f"{path} is not an AddCluster output: its last attribute is not a nominal `cluster`.")
    labels = read_columns(path, [attribute.name])[attribute.name]
    validate_row_count(path, len(labels), expected_rows)
    indices = {label: index for index, label in enumerate(attribute.values)}
    return np.array([UNCLUSTERED if label is None else indices[label] for label in labels], np.int32)


def validate_row_count(source: object, actual: int, expected: int | None) -> None:
    if not actual or expected not in (None, actual):
        raise InputError(
            f"{source} has {actual:,} rows, expected {'at least 1' if expected is None else f'{expected:,}'}. "
            "It is truncated, or belongs to other data."
        )
