"""The methods of `cluster`, which decide what the clusterer receives: the columns, or a spectral embedding of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wekabridge.arff import Table, as_table
from wekabridge.clustering.analysis.term_vectors import TermVectors
from wekabridge.clustering.clusterer import KMEANS, Clusterer
from wekabridge.datasets.dataset import Dataset
from wekabridge.datasets.filtering import Filter, filter_features
from wekabridge.datasets.text_columns import is_prose_column
from wekabridge.java.command import ADDED_ATTRIBUTE
from wekabridge.text import Documents, WeightingLike
from wekabridge.utils.errors import (
    InputError,
    LeftOutWarning,
    ParameterError,
    WekabridgeWarning,
    format_option,
    validate_choice,
)
from wekabridge.utils.messages import emit_warning, format_count, log_note

if TYPE_CHECKING:
    from wekabridge.measures import Measure, MeasureLike

METHODS = ("spectral", "given")


@dataclass(frozen=True, eq=False)
class ClusterInput:
    """`features` has every row of the data set, and the clusterer receives only `rows`."""

    features: Table
    rows: np.ndarray
    vectors: TermVectors | None = None  # if the features are terms
    measure: "Measure | None" = None  # if the method is spectral
    filters: Sequence[str] = ()  # which have been applied to `features`

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset,
        source: Any,
        clusterer: Clusterer,
        method: str | None,
        measure: "MeasureLike | None",
        weighting: WeightingLike | None,
        filters: Sequence[Filter] = (),
    ) -> Self:
        if dataset.corpus is not None:
            prepared = source if isinstance(source, Documents) else None
            vectors: TermVectors | None = TermVectors.from_corpus(dataset.corpus, weighting, prepared)
        elif weighting is not None:
            raise ParameterError(
                f"{dataset.name} is read as a table of features, so a weighting scheme, language, stop list or stemmer "
                f"does not apply. Remove it, or name a column of texts with {format_option('text_column')}.",
                parameter="weighting",
            )
        else:
            vectors = TermVectors.from_exported(dataset)
            _suggest_text_column(dataset)
        if (measure := _resolve_measure(method, measure, clusterer, vectors is not None)) and vectors:
            vectors = vectors.select_and_normalize()
        features = vectors.table if vectors else dataset.get_features().reserve_names(ADDED_ATTRIBUTE)
        if filters:
            if dataset.corpus is not None or (vectors and measure):
                raise ParameterError(
                    f"{format_option('filters')} applies only to a table of features. For texts, export term vectors "
                    f"and cluster those with {format_option('method', 'given')}.",
                    parameter="filters",
                )
            features, vectors = filter_features(dataset, filters).reserve_names(ADDED_ATTRIBUTE), None
        if measure:
            _validate_numeric(features)
            columns = format_count(len(features.attributes), "term" if vectors else "feature")
            log_note(f"The method is spectral, with neighbours by {measure.label} over {columns}.")
        rows = np.arange(len(features))
        if dataset.corpus is not None or (measure and (vectors or measure.is_similarity)):
            rows = _find_nonzero_rows(features, vectors is not None)
        return cls(features, rows, vectors, measure, [weka_filter.specification for weka_filter in filters])

    def select_rows(self) -> Table:
        features, rows = self.features, self.rows
        if len(rows) == len(features):
            return features
        return Table(features.relation, features.attributes, features.matrix[rows], features.weights[rows])

    def build_tables(self, clusterers: Sequence[Clusterer], jobs: int | None) -> list[Table]:
        """Return the table that each of `clusterers` receives."""
        table = self.select_rows()
        if self.measure is None:
            return [table] * len(clusterers)
        from wekabridge.clustering.spectral.embedding import compute_embeddings, describe_unconnected_rows

        counts = [clusterer.clusters or 0 for clusterer in clusterers]
        embeddings = compute_embeddings(table.matrix, self.measure, counts, jobs)
        settings = (format_option("n_clusters", count) for count in counts)
        if caveat := describe_unconnected_rows(zip(settings, embeddings, strict=True)):
            emit_warning(caveat, WekabridgeWarning)
        return [
            Table("embedding", points.attributes, points.matrix, table.weights) for points in map(as_table, embeddings)
        ]


def _suggest_text_column(dataset: Dataset) -> None:
    source = dataset.get_source()
    names = (name for name, reason in dataset.excluded.items() if reason == "text" and is_prose_column(source, name))
    if name := next(names, None):
        log_note(f"To cluster the texts instead of the other columns, specify {format_option('text_column', name)}.")


def _resolve_measure(
    method: str | None, measure: "MeasureLike | None", clusterer: Clusterer, has_terms: bool
) -> "Measure | None":
    """Return the measure of the spectral method, or None if the method is given."""
    is_kmeans = clusterer.name == KMEANS
    default = "spectral" if has_terms and is_kmeans else "given"
    if (default if method is None else validate_choice("method", method, METHODS)) == "given":
        if measure is not None:
            raise ParameterError(
                f"{format_option('measure')} applies only to {format_option('method', 'spectral')}.",
                parameter="measure",
            )
        return None
    if not is_kmeans:
        raise ParameterError(
            f"{format_option('method', 'spectral')} runs SimpleKMeans, not {clusterer.label}. "
            f"Remove {format_option('clusterer')}, or specify {format_option('method', 'given')}.",
            parameter="clusterer",
        )
    from wekabridge.measures import get_measure  # The measures are slow to import.

    return get_measure("cosine" if measure is None else measure)


def _validate_numeric(features: Table) -> None:
    for attribute, missing_count in zip(features.attributes, features.count_missing(), strict=True):
        if attribute.kind != "numeric" or missing_count:
            problem = "has missing values" if attribute.kind == "numeric" else f"is {attribute.kind}"
            raise InputError(
                f"{format_option('method', 'spectral')} needs complete numeric data, but {attribute.name!r} {problem}. "
                f"Exclude it with {format_option('ignore', [attribute.name])}.",
                parameter="method",
            )


def _find_nonzero_rows(features: Table, has_terms: bool) -> np.ndarray:
    """Return the rows that are similar to anything, and warn about the others."""
    rows = np.flatnonzero(abs(features.matrix).sum(axis=1))
    reason = "with no term, or only very rare or very frequent ones" if has_terms else "whose features are all 0"
    if not len(rows):
        cause = "no term distinguishes one document from another" if has_terms else "every feature is 0"
        raise InputError(f"There is nothing to cluster: {cause}.")
    if count := len(features) - len(rows):
        description = f"{format_count(count, 'document' if has_terms else 'row')} {reason}"
        emit_warning(f"Left without a cluster: {description}.", LeftOutWarning)
    return rows
