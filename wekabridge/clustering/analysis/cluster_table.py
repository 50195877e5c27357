"""`wb.cluster`: clustering a table or a corpus with any WEKA clusterer and any engine."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wekabridge.arff import write_arff
from wekabridge.clustering.analysis.methods import ClusterInput
from wekabridge.clustering.analysis.result import Scored, validate_labels
from wekabridge.clustering.analysis.runs import run_clusterers
from wekabridge.clustering.analysis.writers import save_model, write_clusters
from wekabridge.clustering.clusterer import KMEANS, ClusterCounts, Clusterer, Seeds, parse_cluster_counts
from wekabridge.clustering.engines import ENGINES, validate_engine
from wekabridge.clustering.schemes import is_kmeans_name, resolve_clusterer
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.filtering import resolve_filters
from wekabridge.datasets.loading import CorpusLike, load_dataset
from wekabridge.datasets.options import ColumnRoles, Labels, Requirements
from wekabridge.java import bridge
from wekabridge.java.model_files import check_model_name
from wekabridge.java.runtime import Jars, find_runtime, use_jars
from wekabridge.presentation.figures import validate_plot_path
from wekabridge.tables import TableOptions, write_table
from wekabridge.tables.formats import has_arff_suffix, validate_output_format
from wekabridge.tables.options import Columns
from wekabridge.tables.reader import Data
from wekabridge.text import Documents, WeightingLike
from wekabridge.text.documents import get_source
from wekabridge.utils.errors import (
    InputError,
    LeftOutWarning,
    ParameterError,
    WekabridgeWarning,
    format_option,
    validate_choice,
)
from wekabridge.utils.files import PathLike, write_in_transaction
from wekabridge.utils.messages import emit_warning, log_note
from wekabridge.utils.path_validation import validate_paths
from wekabridge.utils.progress import show_progress

if TYPE_CHECKING:
    from wekabridge.measures import MeasureLike

_MAX_SHARE = 0.9


def cluster(
    path: Data | CorpusLike | Documents,
    n_clusters: ClusterCounts | None = None,
    *,
    method: str | None = None,
    measure: "MeasureLike | None" = None,
    weighting: WeightingLike | None = None,
    seeds: Seeds | None = None,
    engine: str = "auto",
    clusterer: str = "SimpleKMeans",
    filters: str | Sequence[str] | None = None,
    max_iterations: int | None = None,
    jars: Jars = None,
    out: PathLike | None = None,
    every_run: bool = False,
    centroids: PathLike | None = None,
    plot: PathLike | None = None,
    save: PathLike | None = None,
    class_attribute: str | None = None,
    labels: Labels | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    text_column: str | Sequence[str] | None = None,
    match_by: str | None = None,
    exact_labels: bool = False,
    several_labels: str | None = None,
    ignore: Columns | None = None,
    keep: Columns | None = None,
    table_options: TableOptions | None = None,
    random_state: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Scored:
    """Cluster rows or texts for each seed and number of clusters, and select a run without using the labels.

    Args:
        path: An ARFF file or any table file. Or data in memory: a data frame, array, sparse matrix or `Table`. Or
            texts: anything that `load_corpus` takes, or prepared `Documents`. For embeddings, pass the array, not
            `Vectors`.
        n_clusters: A number, a range or a list. By default the clusterer selects it, or else it is the class count.
        method: "given" clusters the columns as they are, and "spectral" the graph of each row's nearest neighbours. The
            default is "spectral" for SimpleKMeans on texts or exported term vectors, and otherwise "given". Specify
            "spectral" for embeddings, since SimpleKMeans scales each of their columns to its range.
        measure: The measure that finds the nearest neighbours. The default is cosine.
        weighting: For texts, a `Weighting` or the name of a scheme. The default is "log-tfidf".
        seeds: A count, a range or a list. The default is 100, or the -S in the clusterer's options.
        engine: "bridge", "command" or "fast", which all give the same clusters. "auto" selects "fast" if that supports
            the job and is compiled or worth compiling, and otherwise "bridge".
        clusterer: A WEKA clusterer and its options, such as "HierarchicalClusterer -L COMPLETE".
        filters: Unsupervised WEKA attribute filters, which are applied to the features in order, also by the model.
        max_iterations: The iteration limit. The default is 500 for SimpleKMeans, and otherwise WEKA's default.
        jars: Jars or WEKA package directories that contain more clusterers.
        out: The output file for the input rows and the chosen run's clusters.
        every_run: Write a cluster column for every run to `out`.
        centroids: The output file for the chosen run's centroids.
        plot: A .png, .pdf or .svg file for the squared error and silhouette against the number of clusters. For a
            density-based clusterer, it shows the BIC and log-likelihood, and for the spectral method the modularity and
            silhouette.
        save: The output file for the chosen run's model, which WEKA and `predict` can load.
        class_attribute: The column to score against and exclude from the features, or "none".
        labels: Separate labels: a file, a data frame, a sequence, or a mapping from id to label.
        label_column: The column of `labels` that contains the labels.
        id_column: The column of row ids, or "none".
        text_column: The columns of texts. By default, a table is a corpus only if it has no other features.
        match_by: How `labels` are matched to rows: "id" or "position".
        exact_labels: Keep labels such as Sport and sport distinct.
        several_labels: What to do with a row that has several labels: "first", "combine" or "skip".
        ignore: More columns to exclude, by name or as a range such as "1-3".
        keep: Columns to use as features, even if they appear to be ids, classes or text.
        table_options: How to read a table. By default, the format is inferred.
        random_state: The seed of the chance levels and of the silhouette's sample.
        jobs: The number of threads. The default is one for each core.
        progress: Show a progress bar.

    Returns:
        Every run, with its scores, and the index of the chosen one.

    Examples:
        >>> table = {"age": [21, 23, 44, 47, 68, 71], "spend": [16.2, 18.5, 131.0, 126.4, 41.0, 34.9]}
        >>> result = wb.cluster(table, range(2, 5), seeds=5, engine="fast")
        >>> result.best_runs["silhouette"].round(2).to_list()
        [0.57, 0.93, 0.62]
        >>> sorted(result.centroids()["age"])
        [22.0, 45.5, 69.5]
    """
    validate_paths(locals() | {"corpus": path})
    roles = ColumnRoles.from_arguments(locals())
    engine = validate_choice("engine", engine, ("auto", *ENGINES))
    counts = (None,) if n_clusters is None else parse_cluster_counts(n_clusters)
    if every_run and out is None:
        raise ParameterError(f"{format_option('every_run')} requires {format_option('out')}.", parameter="every_run")
    _validate_outputs(out, centroids, plot, save)
    with use_jars(jars), show_progress(progress), write_in_transaction(out, centroids, plot, save):
        if engine == "bridge" or (engine == "auto" and not is_kmeans_name(clusterer)):
            bridge.start_host()
        dataset = load_dataset(get_source(path), table_options, roles, Requirements(clustering=True))
        class_count = _count_classes(dataset)
        scheme, seed_list = resolve_clusterer(
            clusterer, counts[0], class_count, max_iterations, seeds, engine != "fast"
        )
        if engine != "auto":
            validate_engine(scheme, engine)
        data = ClusterInput.from_dataset(dataset, path, scheme, method, measure, weighting, resolve_filters(filters))
        scheme = _adapt_clusterer(scheme, dataset, data, save is not None)
        schemes = [scheme, *(replace(scheme, clusters=count) for count in counts[1:])]

        assignments, fit = run_clusterers(data, schemes, seed_list, engine, jobs)
        true_labels = dataset.labels if class_count > 1 else None
        scored = Scored("seed", seed_list * len(schemes), assignments, true_labels, random_state, fit=fit)
        _check_balance(scored, data, schemes[scored.chosen // len(seed_list)])
        if out is not None:
            write_clusters(Path(out), dataset, scored, every_run, labels is not None)
        if centroids is not None:
            (write_arff if has_arff_suffix(centroids) else write_table)(centroids, scored.centroids())
        if plot is not None:
            scored.plot(plot)
        if save is not None:
            save_model(save, dataset, scored, data, schemes[scored.chosen // len(seed_list)])
    return scored


def _validate_outputs(
    out: PathLike | None, centroids: PathLike | None, plot: PathLike | None, save: PathLike | None
) -> None:
    for path in (out, centroids):
        if path is not None:
            validate_output_format(path)
    if plot is not None:
        validate_plot_path(plot)
    if save is not None:
        check_model_name(save)
        find_runtime().check_weka_version("save a model")


def _count_classes(dataset: Dataset) -> int:
    class_count = len(set(dataset.labels or ()) - {None})
    if class_count == 1:
        emit_warning("Every label is the same, so there is nothing to score the clusters against.", LeftOutWarning)
    elif dataset.labels:
        validate_labels(dataset.labels)
    return class_count


def _adapt_clusterer(clusterer: Clusterer, dataset: Dataset, data: ClusterInput, saves_model: bool) -> Clusterer:
    """Return the clusterer to run on `data`, or raise an error if it does not apply."""
    if data.measure:
        from wekabridge.clustering.spectral.embedding import disable_normalization

        if saves_model and not data.vectors:
            raise ParameterError(
                f"{format_option('method', 'spectral')} has no model for a table's new rows. "
                f"Remove {format_option('save')}, or specify {format_option('method', 'given')}.",
                parameter="save",
            )
        return disable_normalization(clusterer)
    if dataset.corpus is None:
        _validate_attributes(clusterer, dataset, data)
    imputes_missing = clusterer.name != KMEANS or "-M" not in clusterer.options.split()
    if (missing_count := int(data.features.count_missing().sum())) and imputes_missing:
        log_note(f"Centroids count each missing value ({missing_count:,} in all) as its column's mean or mode.")
    return clusterer


def _check_balance(scored: Scored, data: ClusterInput, clusterer: Clusterer) -> None:
    """Warn if one cluster of the chosen run has nearly all of the clustered rows."""
    sizes = np.bincount(scored.clusters[scored.clusters >= 0])
    if clusterer.clusters != 1 and sizes.max() > _MAX_SHARE * sizes.sum():
        is_wide = data.vectors or data.features.sparse
        hint = f" For term vectors, try {format_option('method', 'spectral')}." if is_wide and not data.measure else ""
        emit_warning(
            f"Over {_MAX_SHARE:.0%} of the rows ({sizes.max():,} of {sizes.sum():,}) are in one cluster, so the "
            f"clustering separates little but outliers.{hint}",
            WekabridgeWarning,
        )


def _validate_attributes(clusterer: Clusterer, dataset: Dataset, data: ClusterInput) -> None:
    """Raise an error for an attribute type that SimpleKMeans does not support, or an ambiguous attribute range."""
    for attribute in data.features.attributes if clusterer.name == KMEANS else ():
        if attribute.kind not in ("numeric", "nominal"):
            hint = (
                f", or convert it with {format_option('nominal', [attribute.name])}"
                if attribute.kind == "string"
                else ""
            )
            raise InputError(
                f"SimpleKMeans does not support the {attribute.kind} attribute {attribute.name!r}. "
                f"Exclude it with {format_option('ignore', [attribute.name])}{hint}."
            )
    # A range copied from the Explorer indexes the file's attributes, but the clusterer receives only the features.
    match = re.search(r"(?:Distance|weka\.filters\.)[^\"]*? (-R (?!first-last\b)[\w,-]+)", clusterer.options)
    names = dataset.get_source().table.names
    excluded_names = [name for name in names if name in dataset.excluded]
    if match and excluded_names and excluded_names != names[-len(excluded_names) :]:
        raise ParameterError(
            f"{match[1]} is ambiguous: it could count the attributes with or without {excluded_names[0]!r}, which is "
            f"excluded. Select the attributes with {format_option('ignore')} instead.",
            parameter="clusterer",
        )
