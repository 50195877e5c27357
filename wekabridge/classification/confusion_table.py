"""The confusion matrix as a labelled table."""

import numpy as np

from wekabridge.presentation.display import build_table
from wekabridge.presentation.tables import TableBlock


def build_confusion_table(classes: list[str], counts: np.ndarray) -> TableBlock:
    rows = ([label, *row] for label, row in zip(classes, counts.tolist(), strict=True))
    return build_table(["actual \\ predicted", *classes], rows)
