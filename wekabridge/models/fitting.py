"""Fitting and applying a serialized WEKA model, on tables that need no further conversion."""

from collections.abc import Sequence

import numpy as np

from wekabridge.arff import Table
from wekabridge.classification.examples import write_temp_arff
from wekabridge.java import bridge
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.task_types import Learner


def fit_model(table: Table, class_name: str, classifier: str, filters: Sequence[str], metadata: str) -> bytes:
    """Train `classifier` on every attribute of `table`, and return the contents of its model file."""
    learner, class_index = Learner(classifier, tuple(filters)), table.names.index(class_name)
    with write_temp_arff(table) as path:
        return bridge.run_task(
            "classifying.train_model", learner, path, class_index, metadata, heap=estimate_classifier_heap()
        )


def apply_model(model: bytes, table: Table, model_name: str = "the model") -> np.ndarray:
    """Return a column of probabilities for each class, or one column of numeric predictions or cluster indices.

    A density-based clusterer's probabilities follow the indices. `table` must have exactly the model's attributes.
    """
    with write_temp_arff(table) as path:
        return bridge.run_task("predicting.predict_file", model, model_name, path, heap=estimate_classifier_heap())
