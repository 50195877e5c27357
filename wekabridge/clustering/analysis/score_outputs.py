"""`wb.score`: comparing existing cluster assignments with class labels."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wekabridge.arff import Attribute, Table, read_attributes, read_columns
from wekabridge.arff.encoders import format_label
from wekabridge.arff.row_labels import compute_digest
from wekabridge.clustering.analysis.feature_space import FeatureSpace
from wekabridge.clustering.analysis.result import Scored
from wekabridge.clustering.clusterer import UNCLUSTERED
from wekabridge.clustering.outputs import validate_row_count
from wekabridge.datasets.class_column import is_cluster_attribute
from wekabridge.datasets.label_lists import OptionalStrings, is_frame
from wekabridge.datasets.loading import load_dataset
from wekabridge.datasets.options import ColumnRoles, Labels, Requirements
from wekabridge.datasets.source_table import SourceTable, get_name_key
from wekabridge.tables import TableOptions
from wekabridge.tables.formats import is_arff_file
from wekabridge.tables.integers import are_integers
from wekabridge.tables.names import select_column
from wekabridge.tables.options import parse_range
from wekabridge.tables.reader import Data
from wekabridge.utils.errors import InputError, ParameterError, WekabridgeWarning, build_question, format_option
from wekabridge.utils.messages import emit_warning, get_listener, mute_messages
from wekabridge.utils.outcome import map_inputs, record_roles
from wekabridge.utils.progress import show_progress

# The suffix that AddCluster appends to the relation name: the clusterer, and the attributes that -I ignores.
_ADD_CLUSTER_PATTERN = re.compile(
    r"AddCluster-W(?P<clusterer>(?:(?!AddCluster-W).)*?)(?:(?<=\S)-I(?P<ignored>[\w,-]+))?$"
)


class _ClusteringOutput(NamedTuple):
    name: str
    clusters: np.ndarray
    cluster_names: Sequence[str]
    labels: OptionalStrings


def score(
    outputs: Data | Iterable[Data] | Sequence[int],
    *,
    class_attribute: str | None = None,
    labels: Labels | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    match_by: str | None = None,
    exact_labels: bool = False,
    several_labels: str | None = None,
    cluster_column: str | None = None,
    rows: int | None = None,
    allow_seen_class: bool = False,
    table_options: TableOptions | None = None,
    random_state: int = 0,
    progress: bool = False,
) -> Scored:
    """Score clusterings of one data set against its class attribute, or against separate labels.

    Args:
        outputs: An AddCluster output, a table with a cluster column, or cluster numbers. Or a list of these.
        class_attribute: The column of the true classes.
        labels: Separate labels: a file, a data frame, a sequence, or a mapping from id to label.
        label_column: The column of `labels` that contains the labels.
        id_column: The column of row ids in each output, or "none".
        match_by: How `labels` are matched to rows: "id" or "position".
        exact_labels: Keep labels such as Sport and sport distinct.
        several_labels: What to do with a row that has several labels: "first", "combine" or "skip".
        cluster_column: The column of the clusters. The default is the last column that is named cluster.
        rows: The expected row count of each output. WEKA can terminate early and still leave a valid file.
        allow_seen_class: Score an output even if the class was one of its clusterer's features.
        table_options: How to read a table. By default, the format is inferred.
        random_state: The seed of the chance levels.
        progress: Show a progress bar.

    Returns:
        The clusterings and their scores, with one run for each output.

    Examples:
        >>> wb.score("arff/points-clustered.arff", class_attribute="kind").runs["purity"].round(2).to_list()
        [0.83]
        >>> wb.score([0, 0, 1, 1], labels=["a", "a", "a", "b"]).runs["purity"].to_list()
        [0.75]
    """
    roles = ColumnRoles.from_arguments(locals() | {"ignore": cluster_column and [cluster_column]})
    if not (sources := _normalize_outputs(outputs)):
        raise ParameterError("`outputs` is empty. Give at least one clustering.", parameter="outputs")
    if labels is not None and class_attribute is not None:
        raise ParameterError(
            f"Give {format_option('labels')} or {format_option('class_attribute')}, not both.", parameter="labels"
        )
    paths = [Path(source).resolve() for source in sources if isinstance(source, str | os.PathLike)]
    if len(set(paths)) < len(paths):
        raise ParameterError(
            f"The output {max(paths, key=paths.count)} is repeated, and would count twice. Give each once.",
            parameter="outputs",
        )

    def read_output(output: Data) -> _ClusteringOutput:
        if isinstance(output, str | os.PathLike) and is_arff_file(output):
            read_columns(output, [read_attributes(output)[-1].name])  # This raises if the last row is truncated.
        dataset = load_dataset(output, table_options, roles, Requirements("labels"))
        source, class_name = dataset.get_source(), dataset.roles.class_attribute
        validate_row_count(source.name, len(source.table), rows or _infer_row_count(source))
        attribute = _find_cluster_attribute(source, cluster_column)
        record_roles(source.name, {attribute.name: "cluster"})
        clusters, cluster_names = _encode_clusters(source, attribute)
        hint = (
            f"Give the true labels with {format_option('labels')}, or name their column with "
            f"{format_option('class_attribute')}."
        )
        if dataset.labels is None:
            raise InputError(f"{source.name} has no class attribute. {hint}", parameter="class_attribute")
        if labels is None and class_name:
            if class_name == attribute.name:
                raise InputError(
                    f"{class_name!r} is the cluster column, and would be scored against itself. {hint}",
                    parameter="class_attribute",
                )
            if rows is None:
                _validate_label_checksum(source, dataset.labels)
            if not allow_seen_class:
                _check_class_leakage(source, class_name, clusters)
        return _ClusteringOutput(source.name, clusters, cluster_names, dataset.labels)

    def read_next_output(output: Data) -> _ClusteringOutput:
        with mute_messages() if runs else nullcontext():
            return read_output(output)

    runs: list[_ClusteringOutput] = []
    with show_progress(progress):
        get_listener().begin("Reading", len(sources))
        for _, run in map_inputs(read_next_output, sources):
            runs.append(run)
            if (first := runs[0]).labels != (last := runs[-1]).labels:
                raise InputError(
                    f"{first.name} ({len(first.labels):,} rows) and {last.name} ({len(last.labels):,} rows) have "
                    "different labels. One is truncated, or they cluster different data and must be scored separately.",
                    parameter="outputs",
                )
            runs[-1] = last._replace(labels=first.labels)  # Keep only one copy of the labels in memory.
            get_listener().advance(1)
    names, assignments, cluster_names, _ = zip(*runs, strict=True)
    return Scored("file", list(names), np.array(assignments), runs[0].labels, random_state, cluster_names)


def _normalize_outputs(outputs: Any) -> list[Data]:
    """Return a list of tables or paths. Each sequence of cluster numbers becomes a table with one column."""
    if isinstance(outputs, str | os.PathLike | dict | Table) or is_frame(outputs):
        return [outputs]
    items = list(outputs)
    if items and isinstance(items[0], Real):
        items = [items]
    return [{"cluster": item} if isinstance(item, list) or getattr(item, "ndim", 0) == 1 else item for item in items]


def _infer_row_count(source: SourceTable) -> int | None:
    """Return the row count of an exported matrix, which is square, or None for other data."""
    if not (source.tag and source.tag.is_shuffled) or _count_filters_since_export(source) > 1:
        return None
    return sum(bool(re.fullmatch(r"d\d+", name)) for name in source.indices) or None


def _count_filters_since_export(source: SourceTable) -> int:
    return source.table.relation.partition(str(source.tag))[2].count("-weka.filters.")


def _validate_label_checksum(source: SourceTable, labels: OptionalStrings) -> None:
    """Compare `labels` with the checksum in an exported file's tag, if AddCluster is the only filter applied."""
    if not source.tag or _count_filters_since_export(source) != 1 or source.reordered_by:
        return
    if _ADD_CLUSTER_PATTERN.search(source.table.relation) and compute_digest(labels) != source.tag.labels:
        raise InputError(
            f"The labels in {source.name} differ from the exported ones, so WEKA may have terminated early. "
            f"If you edited its rows, give {format_option('rows', len(labels))}.",
            parameter="rows",
        )


def _find_cluster_attribute(source: SourceTable, cluster_column: str | None) -> Attribute:
    attributes = source.table.attributes
    if name := select_column(source.reader.names, cluster_column):
        return attributes[source.indices[name]]
    name_matches = [attribute for attribute in attributes if get_name_key(attribute.name) == "cluster"]
    candidates = (
        list(filter(is_cluster_attribute, name_matches))[-1:]
        or list(filter(is_cluster_attribute, attributes))
        or ([] if source.has_term_columns else name_matches)
    )
    if len(candidates) > 1:
        answers = {
            format_option("cluster_column", candidates[0].name): "for the first",
            format_option("cluster_column", candidates[-1].name): "for the last",
        }
        raise build_question(f"{source.name} has {len(candidates)} cluster columns.", answers)
    if not candidates:
        raise InputError(
            f"{source.name} is not an AddCluster output, and has no column named cluster. "
            f"Name the cluster column with {format_option('cluster_column')}.",
            parameter="cluster_column",
        )
    return candidates[0]


def _encode_clusters(source: SourceTable, attribute: Attribute) -> tuple[np.ndarray, list[str]]:
    """Return each row's zero-based cluster, and the cluster names. Missing and scikit-learn's -1 mean unclustered."""
    values, distinct_values = source.get_numbers(attribute.name), source.get_distinct(attribute.name)
    if attribute.kind == "numeric" and are_integers(distinct_values):
        names = {value: f"cluster{format_label(value)}" for value in distinct_values.tolist() if value != UNCLUSTERED}
    elif attribute.kind in ("nominal", "string") and len(distinct_values):
        # Sorting by length first puts cluster2 before cluster10.
        names = dict(sorted(enumerate(source.table.get_pool(attribute)), key=lambda pair: (len(pair[1]), pair[1])))
    else:
        raise InputError(
            f"The column {attribute.name!r} in {source.name} contains neither cluster names nor integers.",
            parameter="cluster_column",
        )
    codes = {value: code for code, value in enumerate(names)}
    return np.array([codes.get(value, UNCLUSTERED) for value in values.tolist()], np.int32), list(names.values())


def _check_class_leakage(source: SourceTable, class_name: str, clusters: np.ndarray) -> None:
    """Raise an error if the class was one of the clusterer's features, and warn if that cannot be determined.

    The relation name records AddCluster's -I, but not WEKA's -c, which also excludes the class. For k-means, the
    features are identified by testing on which of them `clusters` has converged.
    """
    table, match = source.table, _ADD_CLUSTER_PATTERN.search(source.table.relation)
    if not match or sum(map(is_cluster_attribute, table.attributes)) != 1 or clusters.max() < 0:
        return
    input_names = table.names[:-1]
    ranges = (parse_range(text, len(input_names)) or () for text in (match["ignored"] or "").split(","))
    ignored_names = {input_names[number - 1] for numbers in ranges for number in numbers if number <= len(input_names)}
    if class_name in ignored_names:
        return
    features = table.select(name for name in input_names if name not in ignored_names)
    hint = "Run AddCluster again with the class among the attributes that its -I ignores"
    if re.match(r"weka\.clusterers\.SimpleKMeans .*EuclideanDistance -R first-last", match["clusterer"]):
        if len(features.attributes) > 1 and FeatureSpace(features.drop(class_name)).is_converged(clusters):
            return
        if FeatureSpace(features).is_converged(clusters):
            raise InputError(
                f"The class {class_name!r} was a feature of the clusterer that wrote {source.name}, so the scores "
                f"would be inflated. {hint}, or give {format_option('allow_seen_class', True)} to score it anyway.",
                parameter="allow_seen_class",
            )
    emit_warning(
        f"{source.name} does not show that {class_name!r} was hidden from its clusterer. Unless it was WEKA's class "
        f"attribute, the scores are too high. {hint}.",
        WekabridgeWarning,
    )
