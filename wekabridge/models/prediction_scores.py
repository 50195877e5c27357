"""Scoring a model's predictions against the labels of the new rows."""

import numpy as np

from wekabridge.arff import Attribute
from wekabridge.datasets.class_column import sort_class_names
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.new_data import find_matching_column, match_spellings
from wekabridge.datasets.schema import Schema
from wekabridge.datasets.table_loading import read_class
from wekabridge.scores.partitions import encode_labels
from wekabridge.scores.spread import RunScores
from wekabridge.utils.errors import InputError, LeftOutWarning, WekabridgeWarning, raise_questions
from wekabridge.utils.messages import emit_warning, format_count

Scores = dict[str, float | None]


def find_label_column(dataset: Dataset, schema: Schema, target: Attribute | None) -> str | None:
    """Return the column of the new rows that has the name of the training data's class."""
    if dataset.source is None:
        return None
    features = {attribute.name for attribute in schema.attributes}
    names = [name for name in dataset.source.table.names if name not in features]
    column = find_matching_column(names, schema.roles.class_column) or find_matching_column(
        names, target.name if target else None
    )
    return column or (next(iter(sort_class_names(names)), None) if schema.has_texts else None)


def score_predictions(dataset: Dataset, schema: Schema, target: Attribute | None, predicted: np.ndarray) -> Scores:
    """Return the number of labelled `rows` and their scores, or nothing if no row has a label.

    `predicted` holds class indices, numbers or cluster indices, with NaN for no prediction.
    """
    column, source = find_label_column(dataset, schema, target), dataset.source
    weights = source.table.weights if source else np.ones(len(predicted))
    if source and column:
        raise_questions([question for question in source.reader.questions if question.column == column])
    if target and target.kind != "nominal":
        if not (source and column) or np.isnan(actual := source.get_numbers(column)).all():
            return {}
        if source.get_attribute(column).kind != target.kind:
            raise InputError(f"The column {column!r} is not {target.kind}, as it was in the training data.")
        rows = _select_rows(~np.isnan(actual - predicted), "with no label or no prediction")
        return _score_numbers(actual[rows], predicted[rows], weights[rows]) if len(rows) else {}
    labels = read_class(source, column, schema.roles) if source and column else dataset.labels
    if not labels or not any(labels):
        return {}
    rows = _select_rows(np.array([bool(label) for label in labels]), "with no label")
    present_labels = [str(labels[row]) for row in rows]
    if target is None:
        return _score_clusters(present_labels, predicted[rows])
    present_labels = match_spellings(present_labels, target.values, schema.roles)
    return _score_classes(present_labels, target, predicted[rows], weights[rows])


def _select_rows(is_scored: np.ndarray, reason: str) -> np.ndarray:
    if count := int(np.count_nonzero(~is_scored)):
        emit_warning(f"The scores exclude {format_count(count, 'row')} {reason}.", LeftOutWarning)
    return np.flatnonzero(is_scored)


def _score_classes(labels: list[str], target: Attribute, predicted: np.ndarray, weights: np.ndarray) -> Scores:
    """As in WEKA, a row with no prediction counts as wrong in the accuracy, and is left out of kappa."""
    indices = {label: index for index, label in enumerate(target.values)}
    actual = np.array([indices.get(label, len(indices)) for label in labels])
    if (is_unknown := actual == len(indices)).all():
        raise InputError(f"No label, such as {labels[0]!r}, is a class of the model.")
    if is_unknown.any():
        emit_warning(
            f"The label of {format_count(int(is_unknown.sum()), 'row')}, such as {labels[is_unknown.argmax()]!r}, is "
            "no class of the model. Such rows count as wrong.",
            WekabridgeWarning,
        )
    correct, rows = weights[actual == predicted].sum(), ~np.isnan(predicted)
    actual_totals, predicted_totals = (
        np.bincount(values[rows].astype(int), weights[rows], len(indices) + 1) for values in (actual, predicted)
    )
    total, chance = weights[rows].sum(), actual_totals @ predicted_totals
    kappa = (correct * total - chance) / (total**2 - chance) if chance < total**2 else None
    return {"rows": len(labels), "accuracy": float(correct / weights.sum()), "kappa": kappa and float(kappa)}


def _score_numbers(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Scores:
    errors, correlation = np.abs(actual - predicted), None
    if np.ptp(actual) and np.ptp(predicted):
        covariance = np.cov(actual, predicted, aweights=weights)
        correlation = float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))
    return {
        "rows": len(actual),
        "rmse": float(np.sqrt(np.average(errors**2, weights=weights))),
        "mae": float(np.average(errors, weights=weights)),
        "correlation": correlation,
    }


def _score_clusters(labels: list[str], clusters: np.ndarray) -> Scores:
    """As in `cluster`, the unclustered rows count as one more cluster."""
    classes, codes = encode_labels(labels)
    if len(classes) < 2:
        raise InputError("Every label is the same, so every clustering would have purity 1.")
    assignments = np.nan_to_num(clusters, nan=-1).astype(np.int32)[None]
    columns = RunScores.from_assignments(assignments, codes, random_state=0).to_columns()
    return {"rows": len(labels)} | {name: float(values[0]) for name, values in columns.items()}
