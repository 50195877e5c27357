"""`predict`: classes, numeric values or clusters for new rows and texts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from wekabridge.arff import Attribute, Table, read_arff
from wekabridge.classification.examples import build_text_table
from wekabridge.classification.prediction_columns import get_probability_names
from wekabridge.classification.training_data import DataLike
from wekabridge.datasets.annotated_output import append_columns, get_rows, read_original_cells, write_annotated
from wekabridge.datasets.corpora import Corpus
from wekabridge.datasets.id_columns import is_possible_id_name
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import ColumnRoles
from wekabridge.datasets.schema import Schema
from wekabridge.datasets.source_table import SourceTable
from wekabridge.java import bridge
from wekabridge.java.command import ADDED_ATTRIBUTE
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.model_metadata import ModelMetadata
from wekabridge.java.runtime import Jars, use_jars
from wekabridge.java.task_types import ModelHeader
from wekabridge.models.fitting import apply_model
from wekabridge.models.model import Model, load_model
from wekabridge.models.nearest_centroid import find_nearest_centroids
from wekabridge.models.prediction_scores import Scores, score_predictions
from wekabridge.tables import TableOptions
from wekabridge.tables.formats import validate_output_format
from wekabridge.text import Vocabulary
from wekabridge.text.documents import get_source
from wekabridge.utils.errors import InputError, LeftOutWarning, WekabridgeWarning
from wekabridge.utils.files import PathLike, use_temp_directory
from wekabridge.utils.messages import emit_warning, format_count, log_note
from wekabridge.utils.path_validation import validate_paths


class Predictions(NamedTuple):
    source: SourceTable  # the input rows
    ids: list[str] | None
    outputs: Table  # the prediction, followed by any probabilities
    class_type: str | None
    compute_scores: Callable[[], Scores]  # Deferred, since invalid labels must not prevent predictions.

    def require_scores(self) -> Scores:
        if not (scores := self.compute_scores()):
            raise InputError(f"No row of {self.source.name} has a label to score the predictions against.")
        return scores

    def to_frame(self) -> pl.DataFrame:
        frame = append_columns(get_rows(self.source, self.ids), self.outputs)
        return frame.with_columns(_cast_classes(frame.to_series(-len(self.outputs.attributes)), self.class_type))

    def to_display_frame(self, id_column: str | None) -> pl.DataFrame:
        """Return the id and label columns, and the outputs. Ids and classes are strings, to prevent reformatting."""
        frame = append_columns(get_rows(self.source, self.ids), self.outputs)
        output_count = len(self.outputs.attributes)
        id_names = [
            name
            for name in frame.columns[:-output_count]
            if name in (id_column, "label") or (name != "row" and is_possible_id_name(name))
        ]
        cells = read_original_cells(self.source)
        ids = (frame if cells is None else cells).select(id_names).cast(dict.fromkeys(id_names, str))
        return frame.with_columns(ids).select(*id_names, *frame.columns[-output_count:])


def predict(
    model: PathLike | Model,
    data: DataLike,
    *,
    out: PathLike | None = None,
    id_column: str | None = None,
    text_column: str | Sequence[str] | None = None,
    table_options: TableOptions | None = None,
    jars: Jars = None,
) -> pl.DataFrame:
    """Apply a classifier or a clusterer to new rows or texts.

    Columns are matched by name, and a class column is not used. Each row is predicted independently of the others.
    Using a model can run code, so load only files that you trust.

    Args:
        model: A `Model`, or a model file that wekabridge or WEKA saved.
        data: An ARFF file, a table file or a corpus, or the same in memory.
        out: The output file for the result.
        id_column: The column of row ids, or "none".
        text_column: The table's columns of texts. The default is those of the training data.
        table_options: How to read a table. These take precedence over the options that the model stores.
        jars: Jars or package directories that contain the model's scheme.

    Returns:
        The input columns, or an id for each text or sparse row, followed by the outputs. A classifier adds `predicted`,
            in the type of the training labels, and each `probability_CLASS`. A clusterer adds `cluster` and, if it is
            density-based, each cluster's probability.

    Examples:
        >>> model = wb.train("arff/points.arff", "J48")
        >>> predictions = wb.predict(model, {"x": [1.5, 2.5], "y": [1.0, 4.5]})
        >>> predictions.columns
        ['x', 'y', 'predicted', 'probability_east', 'probability_north', 'probability_west']
        >>> predictions["predicted"].to_list()
        ['west', 'north']
    """
    validate_paths(locals())
    with use_jars(_select_jars(model, jars)):
        return compute_predictions(model, data, out, table_options, ColumnRoles.from_arguments(locals())).to_frame()


def score_model(
    model: PathLike | Model,
    data: DataLike,
    *,
    text_column: str | Sequence[str] | None = None,
    table_options: TableOptions | None = None,
    jars: Jars = None,
) -> Scores:
    """Score a model's predictions against the labels of new rows or texts.

    Args:
        model: A `Model`, or a model file that wekabridge or WEKA saved.
        data: Labelled rows or texts. A table's class column has the name that it had in training. A label that is no
            class of the model counts as wrong.
        text_column: The table's columns of texts. The default is those of the training data.
        table_options: How to read a table. These take precedence over the options that the model stores.
        jars: Jars or package directories that contain the model's scheme.

    Returns:
        The number of scored `rows`, and the scores by name. They are `accuracy` and `kappa` for classes, `rmse`, `mae`
            and `correlation` for regression, and the clustering scores with their chance levels for a clusterer. An
            undefined score is None.

    Raises:
        InputError: No row has a label.

    Examples:
        >>> model = wb.train("arff/points.arff", "J48")
        >>> wb.score_model(model, {"x": [1.5, 2.5], "y": [1.0, 4.5], "kind": ["west", "north"]})
        {'rows': 2, 'accuracy': 1.0, 'kappa': 1.0}
    """
    with use_jars(_select_jars(model, jars)):
        roles = ColumnRoles(text_column=text_column)
        return compute_predictions(model, data, None, table_options, roles).require_scores()


def _select_jars(model: PathLike | Model, jars: Jars) -> Jars:
    """Prefer `jars`, since those that a pickled model names may have moved."""
    return model.jars if jars is None and isinstance(model, Model) else jars


def compute_predictions(
    model: PathLike | Model, data: DataLike, out: PathLike | None, options: TableOptions | None, roles: ColumnRoles
) -> Predictions:
    model = model if isinstance(model, Model) else load_model(model)
    contents, name = model.contents, model.name
    if out is not None:
        validate_output_format(out)
    header: ModelHeader = bridge.run_task("models.read_header", contents, name, heap=estimate_classifier_heap())
    metadata = ModelMetadata.from_json(header.metadata, name)
    with use_temp_directory() as directory:
        (directory / "header.arff").write_text(header.arff, "utf-8")
        attributes = read_arff(directory / "header.arff").attributes
    target = None if header.class_index is None else attributes[header.class_index]
    unused = {*header.unused_attributes, *([target.name] if target else [])}
    schema = Schema.from_json(metadata.schema, [attribute for attribute in attributes if attribute.name not in unused])
    dataset = load_dataset(get_source(data), options, roles, like=schema)
    features = dataset.get_features() if dataset.corpus is None else _vectorize_corpus(dataset.corpus, schema)
    source = dataset.get_rows()
    unknown_rows = _find_unknown_rows(features, schema, target)
    if not features.sparse and (empty_count := int(np.isnan(features.matrix).all(axis=1).sum())):
        message = f"Every feature is missing in {format_count(empty_count, 'row')}, where the model can only guess."
        emit_warning(message, WekabridgeWarning)
    # WEKA needs every attribute of the header, so the unused ones are filled with missing values.
    if padding := [attribute for attribute in attributes if attribute.name in unused]:
        pools: dict[str, list[str]] = {
            attribute.name: [] for attribute in padding if attribute.kind in ("string", "relational")
        }
        features = features.merge_columns(
            Table("", padding, np.full((len(features), len(padding)), np.nan), pools=pools)
        )
    features = features.select(attribute.name for attribute in attributes)
    if header.centroids is None:
        values = apply_model(contents, features, name)
    else:
        values = find_nearest_centroids(features, header.centroids)[:, None]
        if len(rows := np.setdiff1d(np.flatnonzero(np.isnan(values)), unknown_rows)):
            values[rows] = apply_model(contents, Table("", features.attributes, features.matrix[rows]), name)
    if target is None:
        values[unknown_rows] = -1
    outputs = _build_output_table(values, target)
    if out is not None:
        write_annotated(out, source, outputs, dataset.source_ids)
        log_note(f"Wrote {format_count(len(outputs), 'prediction')} to {out}.")
    class_type = metadata.class_type if target and target.values else None
    compute_scores = partial(score_predictions, dataset, schema, target, outputs.matrix[:, 0])
    return Predictions(source, dataset.source_ids, outputs, class_type, compute_scores)


def _cast_classes(labels: pl.Series, class_type: str | None) -> pl.Series:
    """Restore the Python type of `labels`, which WEKA stores as strings. If any does not parse, all stay strings."""
    if class_type in (None, "string"):
        return labels
    if class_type == "boolean":
        converted = labels.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    else:
        converted = labels.cast(pl.Int64 if class_type == "integer" else pl.Float64, strict=False)
    return converted if converted.null_count() == labels.null_count() else labels


def _vectorize_corpus(corpus: Corpus, schema: Schema) -> Table:
    if schema.vocabulary is None:
        return build_text_table(corpus.texts, schema.attributes[0].name)
    from scipy.sparse import csr_array  # It is slow to import, and a table does not need it.

    weights = Vocabulary.from_json(schema.vocabulary).transform_texts(corpus.texts)
    return Table("texts", schema.attributes, csr_array(weights))


def _find_unknown_rows(features: Table, schema: Schema, target: Attribute | None) -> np.ndarray:
    """Return the indices of the texts that have no term of the model's vocabulary, and report their number."""
    rows = np.flatnonzero(abs(features.matrix).sum(axis=1) == 0) if schema.vocabulary else np.zeros(0, int)
    message = f"The model knows no word of {format_count(len(rows), 'text')}"
    if len(rows) and target is None:
        emit_warning(f"{message}, and gives those no cluster.", LeftOutWarning)
    elif len(rows):
        emit_warning(f"{message}, and can only guess at those.", WekabridgeWarning)
    return rows


def _build_output_table(values: np.ndarray, target: Attribute | None) -> Table:
    """Convert the result of `apply_model` to named columns. `target` is None for a clusterer."""
    if target is None:
        probability_count = values.shape[1] - 1
        cluster_count = probability_count or int(values.max(initial=0)) + 1
        clusters = tuple(f"cluster{index + 1}" for index in range(cluster_count))
        columns = map(Attribute, get_probability_names(clusters[:probability_count]))
        attributes = [Attribute(ADDED_ATTRIBUTE, "nominal", clusters), *columns]
        return Table("", attributes, np.where(values >= 0, values, np.nan))
    predicted = target._replace(name="predicted")
    if target.kind != "nominal":
        return Table("", [predicted], values)
    # WEKA leaves a row unclassified if every class has probability 0.
    probabilities = np.nan_to_num(values)
    class_indices = np.where(probabilities.any(axis=1), probabilities.argmax(axis=1), np.nan)
    attributes = [predicted, *map(Attribute, get_probability_names(target.values))]
    return Table("", attributes, np.column_stack([class_indices, values]))
