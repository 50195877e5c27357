"""The output files of `cluster`: the input rows with their clusters, and a WEKA model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from wekabridge.arff import Attribute, Table, as_table, write_arff
from wekabridge.clustering.analysis.methods import ClusterInput
from wekabridge.clustering.analysis.result import Scored
from wekabridge.clustering.clusterer import UNCLUSTERED, Clusterer
from wekabridge.clustering.engines import ENGINES, EngineInput
from wekabridge.datasets.annotated_output import write_annotated
from wekabridge.datasets.class_column import is_cluster_attribute
from wekabridge.datasets.dataset import Dataset
from wekabridge.java import bridge
from wekabridge.java.command import ADDED_ATTRIBUTE
from wekabridge.java.model_files import write_model
from wekabridge.java.model_metadata import ModelMetadata
from wekabridge.tables.names import format_quoted_list
from wekabridge.utils.errors import ChangedWarning
from wekabridge.utils.files import PathLike, use_temp_directory
from wekabridge.utils.messages import emit_warning


def write_clusters(path: Path, dataset: Dataset, scored: Scored, every_run: bool, has_separate_labels: bool) -> None:
    """Write every input column, followed by the clusters, which are named from cluster1 as AddCluster names them."""
    columns, source = _build_cluster_columns(scored, every_run), dataset.get_rows()
    existing_names = [
        attribute.name
        for attribute in source.table.attributes
        if attribute.name in columns and is_cluster_attribute(attribute)
    ]
    table = source.table.reserve_names(*(name for name in existing_names if name != dataset.roles.class_attribute))
    if new_names := [name for name in table.names if name not in source.indices]:
        emit_warning(f"In {path}, the earlier clusters are now in {format_quoted_list(new_names)}.", ChangedWarning)
    attributes = [
        Attribute(name, "nominal", tuple(f"cluster{number + 1}" for number in range(clusters.max() + 1)))
        for name, clusters in columns.items()
    ]
    codes = np.array(list(columns.values()), float).T
    cluster_table = Table("", attributes, np.where(codes == UNCLUSTERED, np.nan, codes))
    labels = dataset.labels if dataset.source and (source.has_term_columns or has_separate_labels) else None
    write_annotated(path, replace(source, table=table), cluster_table, dataset.source_ids, labels)


def _build_cluster_columns(scored: Scored, every_run: bool) -> dict[str, np.ndarray]:
    if not every_run or len(scored.run_ids) == 1:
        return {ADDED_ATTRIBUTE: scored.clusters}
    counts = scored.fit.n_clusters if scored.fit else []
    prefixes = [f"cluster_n{count}" if len(set(counts)) > 1 else "cluster" for count in counts]
    runs = zip(prefixes, scored.run_ids, scored.assignments, strict=True)
    return {f"{prefix}_seed{seed}": clusters for prefix, seed, clusters in runs}


def save_model(path: PathLike, dataset: Dataset, scored: Scored, data: ClusterInput, clusterer: Clusterer) -> None:
    """Save the chosen run, which `clusterer` made, with the schema that reads new data as `dataset` was read."""
    schema, seed = dataset.schema, int(scored.run_ids[scored.chosen])
    if data.vectors:
        schema = replace(schema, vocabulary=data.vectors.vocabulary.to_json())
    excluded_indices, class_index = [], -1
    if data.measure:
        table, clusterer = _build_centroid_table(data.features, scored, seed)
    elif dataset.corpus is not None:
        table = data.select_rows()
    else:  # The model takes all the input columns, so that it accepts files with the input's header.
        source = dataset.get_source()
        table, excluded_indices = source.table, sorted(source.indices[name] for name in dataset.excluded)
        class_index = source.indices.get(dataset.roles.class_attribute or "", -1)
    heap = EngineInput.from_table(table).estimate_heap(clusterer, thread_count=2)
    metadata = ModelMetadata(schema.to_json()).to_json()
    with use_temp_directory() as directory:
        write_arff(directory / "data.arff", table)
        arguments = clusterer.format_scheme(seed), str(directory / "data.arff"), excluded_indices, class_index, metadata
        write_model(path, bridge.run_task("clustering.build_model", *arguments, data.filters, heap=heap))


def _build_centroid_table(features: Table, scored: Scored, seed: int) -> tuple[Table, Clusterer]:
    """Return a table and a SimpleKMeans that fits it with the clusters' unit-length means as its centroids.

    An embedding has no coordinates for a new document. Its nearest such centroid does not depend on its length.
    """
    from wekabridge.clustering.spectral.embedding import disable_normalization

    assert scored.fit is not None
    # An empty cluster keeps its number, with a centroid that is far from every document.
    means = np.nan_to_num(scored.fit.get_centroids(scored.chosen), nan=-1)
    centroids, clusterer = (
        means / np.linalg.norm(means, axis=1, keepdims=True),
        disable_normalization(Clusterer(len(means))),
    )
    # Each row becomes a cluster of its own, with a number that depends only on the seed and the row's index.
    identity = EngineInput.from_table(as_table(np.eye(len(means))))
    ((_, numbers),) = ENGINES["bridge"](identity, clusterer, [seed], 1)
    return Table("centroids", features.attributes, centroids[numbers]), clusterer
