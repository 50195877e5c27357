"""The result of `cluster` and `score`: clusterings of one data set, with their scores and descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wekabridge.arff import Attribute, Table
from wekabridge.clustering.analysis.result_display import iter_blocks
from wekabridge.clustering.analysis.runs import FitDetails
from wekabridge.clustering.analysis.silhouette import MAX_SAMPLE_SIZE, compute_silhouettes
from wekabridge.presentation import FigureBlock, Plot
from wekabridge.presentation.display import render_html
from wekabridge.presentation.figures import validate_plot_path
from wekabridge.scores.partitions import count_clusters, encode_labels, iter_contingency_tables
from wekabridge.scores.spread import SPREAD_COLUMNS, RunScores
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, format_option
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import emit_warning, format_count, log_note

_UNCLUSTERED_NAME = "unclustered"
_MODULARITY_TOLERANCE = 0.05  # Splitting a real cluster changes modularity little, so its maximum is a plateau.
_PLOTTED_COLUMNS = ("bic", "log_likelihood"), ("modularity", "silhouette"), ("squared_error", "silhouette")


@dataclass(frozen=True, eq=False)
class Scored:
    """Clusterings of one data set with their scores, from `cluster` or `score`.

    The tables are Polars frames. They name the clusters from `cluster1`, whereas the arrays count from 0. A result of
    `score` has no features, so it has no `best_runs`, `centroids`, `top_features`, `topics` or `plot`.

    Attributes:
        assignments: `assignments[index, row]` is the row's cluster in the run `runs[index]`, or -1 if it is
            unclustered.
        labels: Each row's class, or None if the data has no labels.

    Examples:
        >>> result = wb.cluster("arff/points.arff", 3, seeds=5, engine="fast")
        >>> result.clusters.tolist()
        [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 2, 1]
        >>> result.sizes()["rows"].to_list()
        [3, 4, 5]
        >>> result.table().rows()
        [('east', 3, 0, 1), ('north', 0, 4, 0), ('west', 0, 0, 4)]
    """

    run_id_column: str  # "seed" or "file"
    run_ids: Sequence[int] | Sequence[str]
    assignments: np.ndarray
    labels: Sequence[str | None] | None
    random_state: int = 0
    cluster_names: Sequence[Sequence[str]] = ()  # for each file, the names that it gives its clusters
    fit: FitDetails | None = None

    def __post_init__(self) -> None:
        withheld_count = self.assignments.shape[1] - len(self.fit.data.rows) if self.fit else 0
        if max_count := int(self._unclustered_counts.max()) - withheld_count:
            prefix = "up to " if self._unclustered_counts.min() < max_count else ""
            suffix = " The scores against the classes count such rows as one more cluster." if self.labels else ""
            emit_warning(
                f"The clusterer left {prefix}{format_count(max_count, 'row')} without a cluster.{suffix}",
                LeftOutWarning,
            )
        if self.labels is not None:
            validate_labels(self.labels)
            if unlabelled_count := self.labels.count(None):
                emit_warning(
                    f"The scores exclude {format_count(unlabelled_count, 'row')} with no label.", LeftOutWarning
                )

    @cached_property
    def _unclustered_counts(self) -> np.ndarray:
        return np.array([np.count_nonzero(clusters < 0) for clusters in self.assignments])

    @cached_property
    def _labelled_rows(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The class names, and the class codes and assignments of the rows that have a label."""
        labels = self.labels or []
        classes, codes = encode_labels([label for label in labels if label is not None])
        if len(codes) == len(labels):
            return classes, codes, self.assignments
        return classes, codes, self.assignments.compress([label is not None for label in labels], axis=1)

    @cached_property
    def _scores(self) -> RunScores | None:
        if self.labels is None:
            return None
        _, codes, assignments = self._labelled_rows
        return RunScores.from_assignments(assignments, codes, self.random_state)

    @cached_property
    def _actual_cluster_counts(self) -> np.ndarray:
        return count_clusters(self.assignments)

    @cached_property
    def _n_clusters(self) -> np.ndarray:
        """Each run's requested number of clusters, or its actual number if the clusterer selected it."""
        counts = zip(self._get_fit().n_clusters, self._actual_cluster_counts, strict=True)
        return np.array([requested or actual for requested, actual in counts])

    @cached_property
    def _silhouettes(self) -> np.ndarray:
        fit = self._get_fit()
        if fit.space.is_empty:
            return np.full(len(self.run_ids), np.nan)
        if self.assignments.shape[1] > MAX_SAMPLE_SIZE:
            log_note(f"The silhouette is that of a random sample of {MAX_SAMPLE_SIZE:,} rows.")
        groups = zip(fit.run_spaces, np.split(self.assignments, len(fit.run_spaces)), strict=True)
        silhouettes = [
            compute_silhouettes(space, assignments[:, fit.data.rows], self.random_state, fit.jobs)
            for space, assignments in groups
        ]
        return np.concatenate(silhouettes).round(12)

    def _get_fit(self) -> FitDetails:
        if self.fit is None:
            raise InputError(
                "Centroids and best runs need the features, which a result of `score` does not have. Use `cluster`."
            )
        return self.fit

    @cached_property
    def runs(self) -> pl.DataFrame:
        """One row for each clustering, with its `seed` or `file`, and its numbers of `documents` and `clusters`.

        With labels, it has each score and its chance level. A result of `cluster` also has `n_clusters`,
        `squared_error` and `silhouette`, and for a density-based clusterer `log_likelihood` and `bic`. If any row has
        no cluster, `unclustered` counts such rows.
        """
        columns: dict[str, object] = {
            self.run_id_column: list(self.run_ids),
            "documents": self.assignments.shape[1],
            "clusters": self._actual_cluster_counts,
            **(self._scores.to_columns() if self._scores else {}),
        }
        if self.fit:
            columns |= {
                "n_clusters": self._n_clusters,
                "squared_error": self.fit.squared_errors,
                "silhouette": self._silhouettes,
                **self.fit.density_scores,
            }
        if self._unclustered_counts.any():
            columns[_UNCLUSTERED_NAME] = self._unclustered_counts
        return pl.DataFrame(columns, nan_to_null=True)

    @cached_property
    def _best_run_indices(self) -> list[int]:
        fit = self._get_fit()
        losses = -fit.density_scores["log_likelihood"] if fit.density_scores else fit.squared_errors
        losses = np.where(np.isnan(losses), np.inf, losses)
        groups = (np.flatnonzero(self._n_clusters == count) for count in np.unique(self._n_clusters))
        # The first of equal losses wins. The engines' sums can round to different last digits.
        return [int(group[np.isclose(losses[group], losses[group].min(), 2e-10, 0).argmax()]) for group in groups]

    @cached_property
    def _modularities(self) -> np.ndarray | None:
        """The modularity of each best run, if the method is spectral and there are several numbers of clusters."""
        fit = self._get_fit()
        if not fit.data.measure or len(fit.run_spaces) == 1:
            return None
        from wekabridge.clustering.analysis.modularity import compute_modularities

        assignments = self.assignments[self._best_run_indices][:, fit.data.rows]
        return compute_modularities(fit.data.select_rows().matrix, fit.data.measure, assignments, fit.jobs)

    @property
    def best_runs(self) -> pl.DataFrame:
        """For each number of clusters, the best row of `runs`, with its `index`.

        The best run has the highest log-likelihood for a density-based clusterer, and else the lowest squared error.
        The spectral method adds `modularity` if there are several numbers of clusters.
        """
        runs = self.runs.with_row_index()[self._best_run_indices]
        if self._modularities is None:
            return runs
        return runs.with_columns(modularity=pl.Series(self._modularities, nan_to_null=True))

    @cached_property
    def chosen(self) -> int:
        """The index in `runs` of the best run that has the highest silhouette. It does not depend on the labels.

        For a density-based clusterer it has the lowest BIC, or the highest log-likelihood if `n_clusters` is None. For
        the spectral method it has the smallest N whose modularity is within 5% of the highest. For a result of `score`
        it is 0.
        """
        indices = self._best_run_indices if self.fit else [0]
        if self.fit and self._modularities is not None:
            values = np.nan_to_num(self._modularities, nan=-1)
            return indices[(values >= values.max() - _MODULARITY_TOLERANCE * abs(values.max())).argmax()]
        if self.fit and (scores := self.fit.density_scores):
            losses = scores["bic"] if self.fit.n_clusters[0] else -scores["log_likelihood"]
            return indices[np.nan_to_num(losses[indices], nan=np.inf).argmin()]
        return indices[0] if len(indices) == 1 else indices[np.nan_to_num(self._silhouettes[indices], nan=-2).argmax()]

    @property
    def engine(self) -> str | None:
        """The engine that made the runs: "bridge", "command" or "fast". It is None for a result of `score`."""
        return self.fit.engine if self.fit else None

    @property
    def clusters(self) -> np.ndarray:
        """Each row's cluster in the chosen run, in input order. It counts from 0, and is -1 for an unclustered row."""
        return self.assignments[self.chosen]

    @property
    def summary(self) -> pl.DataFrame:
        """For each score against the labels, its statistics over the runs and their chance levels.

        If `n_clusters` had several values, there are rows for each value, and a column `n_clusters`.
        """
        counts = list(dict.fromkeys(self.fit.n_clusters if self.fit else ()))
        if not (scores := self._scores) or len(counts) < 2:
            return pl.from_dicts(scores.to_spread_rows() if scores else [], schema=SPREAD_COLUMNS)
        rows = []
        for count in counts:
            actual, chance = (
                {name: values[..., self._n_clusters == count] for name, values in values_by_score.items()}
                for values_by_score in (scores.actual, scores.chance)
            )
            rows += [{"n_clusters": count, **row} for row in RunScores(actual, chance).to_spread_rows()]
        return pl.from_dicts(rows, schema={"n_clusters": int, **SPREAD_COLUMNS})

    def _resolve_index(self, index: int | None) -> int:
        if index is not None and not -len(self.run_ids) <= index < len(self.run_ids):
            raise ParameterError(
                f"Run index {index} is out of range. Give an index from 0 to {len(self.run_ids) - 1}.",
                parameter="index",
            )
        return self.chosen if index is None else index

    def _get_cluster_names(self, index: int) -> dict[int, str]:
        """Map the number of each non-empty cluster to its name."""
        names = {
            number: self.cluster_names[index][number] if self.cluster_names else f"cluster{number + 1}"
            for number in np.unique(self.assignments[index]).tolist()
            if number >= 0
        }
        return names | ({-1: _UNCLUSTERED_NAME} if self._unclustered_counts[index] else {})

    def sizes(self, index: int | None = None) -> pl.DataFrame:
        """Count the rows in each cluster.

        Args:
            index: The run's row in `runs`. The default is `chosen`.

        Returns:
            The number of `rows` in each `cluster`, and in `share` their fraction of all rows.
        """
        names = self._get_cluster_names(index := self._resolve_index(index))
        counts = np.bincount(self.assignments[index] + 1)[np.array(list(names)) + 1]
        return pl.DataFrame({"cluster": list(names.values()), "rows": counts, "share": counts / counts.sum()})

    def _get_named_centroids(self, index: int | None) -> tuple[list[str], np.ndarray]:
        fit, index = self._get_fit(), self._resolve_index(index)
        names = {number: name for number, name in self._get_cluster_names(index).items() if number >= 0}
        return list(names.values()), fit.get_centroids(index)[list(names)]

    def centroids(self, index: int | None = None) -> pl.DataFrame:
        """Compute the centroids, in the units of the data.

        Args:
            index: The run's row in `runs`. The default is `chosen`.

        Returns:
            One row for each `cluster`, with each numeric feature's mean (its median under Manhattan distance), and each
                nominal feature's mode.
        """
        names, centroids = self._get_named_centroids(index)
        attributes = self._get_fit().space.features.attributes
        table = Table("", [Attribute("cluster", "string"), *attributes], np.c_[np.arange(len(names)), centroids])
        table.pools["cluster"] = names
        ignored_names = [attribute.name for attribute in attributes if attribute.kind in ("string", "relational")]
        return table.drop(ignored_names).to_polars().with_columns(pl.selectors.enum().cast(str))

    def _get_cluster_rows(self, index: int | None) -> list[np.ndarray]:
        clusters = self.assignments[self._resolve_index(index)]
        return [np.flatnonzero(clusters == number) for number in np.unique(clusters[clusters >= 0])]

    def top_features(self, index: int | None = None, count: int = 10) -> pl.DataFrame:
        """Find the features of each cluster that most exceed their global mean, such as its words.

        Args:
            index: The run's row in `runs`. The default is `chosen`.
            count: The maximum number of features for each cluster.

        Returns:
            One row for each `cluster`, with a list of `features`.
        """
        names, centroids = self._get_named_centroids(index)
        space, vectors, features = self._get_fit().space, self._get_fit().data.vectors, []
        clusters = zip(centroids, space.compute_deviations(centroids), self._get_cluster_rows(index), strict=True)
        for centroid, deviations, rows in clusters:
            columns = [column for column in (-deviations).argsort(kind="stable")[:count] if deviations[column] > 0]
            features.append(
                vectors.find_words(columns, rows)
                if vectors
                else [_format_feature(space.features.attributes[column], centroid[column]) for column in columns]
            )
        return pl.DataFrame({"cluster": names, "features": features}, {"cluster": str, "features": pl.List(str)})

    def topics(self, index: int | None = None, word_count: int = 10, document_count: int = 3) -> pl.DataFrame:
        """Describe each cluster of texts or of exported term vectors.

        Args:
            index: The run's row in `runs`. The default is `chosen`.
            word_count: The maximum number of words for each cluster.
            document_count: The maximum number of documents for each cluster.

        Returns:
            `sizes` with each cluster's typical `words`, and the ids of its most typical `documents` with their
                `excerpts`. Exported vectors contain no text, so their words are stems and their excerpts are null.
        """
        if not (vectors := self._get_fit().data.vectors):
            raise InputError("Only texts and exported term vectors have topics. Use `top_features` or `centroids`.")
        clusters = zip(self._get_named_centroids(index)[1], self._get_cluster_rows(index), strict=True)
        typical_rows = [vectors.rank_documents(centroid, rows)[:document_count] for centroid, rows in clusters]
        topics = (
            self.top_features(index, word_count)
            .rename({"features": "words"})
            .with_columns(
                documents=pl.Series([[vectors.ids[row] for row in rows] for rows in typical_rows], dtype=pl.List(str)),
                excerpts=pl.Series([list(map(vectors.get_excerpt, rows)) for rows in typical_rows], dtype=pl.List(str)),
            )
        )
        return self.sizes(index).head(len(topics)).hstack(topics.drop("cluster"))

    def table(self, index: int | None = None) -> pl.DataFrame:
        """Build the classes-to-clusters table, which requires labels.

        Args:
            index: The run's row in `runs`. The default is `chosen`.

        Returns:
            One row for each `class`, with its number of rows in each cluster.
        """
        if self.labels is None:
            raise ParameterError(
                f"A classes-to-clusters table needs labels. "
                f"Give {format_option('class_attribute')} or {format_option('labels')}.",
                parameter="labels",
            )
        classes, codes, assignments = self._labelled_rows
        names = self._get_cluster_names(index := self._resolve_index(index))
        counts = next(iter_contingency_tables(assignments[[index]] + 1, codes))[:, 0]
        counts = np.pad(counts, [(0, 0), (0, max(0, max(names) + 2 - counts.shape[1]))])
        return pl.DataFrame({"class": classes, **{name: counts[:, number + 1] for number, name in names.items()}})

    def plot(self, path: PathLike | None = None) -> FigureBlock:
        """Plot the two criteria that select a run against the number of clusters.

        Args:
            path: A .png, .pdf or .svg file to save the figure in.

        Returns:
            The figure, which a notebook displays.
        """
        plots = []
        for column in next(pair for pair in _PLOTTED_COLUMNS if pair[0] in self.best_runs.columns):
            direction = "lower" if column in ("bic", "squared_error") else "higher"
            axis_label, runs = column.replace("_", " ").replace("bic", "BIC"), self.best_runs.drop_nulls(column)
            curve, marker = (
                (frame["n_clusters"].to_numpy(), frame[column].to_numpy())
                for frame in (runs, runs.filter(index=self.chosen))
            )
            curves, points = {"best seed": curve}, {"best seed": curve, "chosen": marker}
            title = f"{axis_label[0].upper()}{axis_label[1:]} ({direction} is better)"
            plots.append(Plot(title, "number of clusters", axis_label, curves=curves, points=points))
        figure = FigureBlock("clusters", "", plots)
        if path is not None:
            validate_plot_path(path)
            figure.save(path)
        return figure

    def _repr_html_(self) -> str | None:
        return render_html(iter_blocks(self)) or None

    def __repr__(self) -> str:
        description = ".topics()" if self.fit and self.fit.data.vectors else ".centroids()"
        members = f".runs, .sizes() and {description}" if self.fit else ".runs, .summary and .table()"
        return f"<{format_count(len(self.run_ids), 'clustering')} of {self.assignments.shape[1]:,} rows: see {members}>"


def _format_feature(attribute: Attribute, value: float) -> str:
    return f"{attribute.name}={attribute.values[int(value)]}" if attribute.values else attribute.name


def validate_labels(labels: Sequence[str | None]) -> None:
    """Raise an error if scores against `labels` would be meaningless."""
    class_count = len(set(labels) - {None})
    if class_count < 2:
        raise InputError("The labels have fewer than two classes, so every clustering would have purity 1.")
    if class_count == len(labels) - labels.count(None) > 3:
        raise InputError(
            "Every row has a unique label, so the labels are ids or texts, not classes. "
            f"Name another column with {format_option('class_attribute')}, or give "
            f"{format_option('class_attribute', 'none')}.",
            parameter="class_attribute",
        )
