"""`Results`: the Python interface to a results directory."""

import os
import shutil
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from wekabridge.clustering.simple_kmeans import Clustering
from wekabridge.experiment.comparison import Comparison, build_comparison
from wekabridge.experiment.exports import update_exports
from wekabridge.experiment.model import Case
from wekabridge.experiment.score_table import ScoreTable
from wekabridge.experiment.store import Store
from wekabridge.experiment.tabulation import build_tables, get_key_columns
from wekabridge.experiment.verification import check_verification
from wekabridge.presentation.display import build_table
from wekabridge.presentation.tables import TableBlock, to_html
from wekabridge.scores import CATALOGUE
from wekabridge.scores.partitions import PURITIES
from wekabridge.utils.csv_cells import format_csv
from wekabridge.utils.errors import ParameterError, WekabridgeError, format_option
from wekabridge.utils.files import (
    PathLike,
    create_temp_directory,
    remove_stale_temp_files,
    write_in_transaction,
    write_text,
)
from wekabridge.utils.messages import format_count

# The score and statistic in each column of a sweep's overview, by heading.
_CLUSTERING_COLUMNS = {
    "purity": ("purity", "mean"),
    "by chance": ("purity", "chance_mean"),
    **{name: (name, "mean") for name in ("f_measure", "nmi", "ari")},
}
_MATRIX_COLUMNS = {name: (name, "mean") for name in ("uniqueness", "booleans")}


class ConditionError(WekabridgeError):
    """Some conditions of an experiment failed, and the others were finished.

    Attributes:
        results: The results of the other conditions. Their `failures` has each cause.

    Examples:
        >>> invalid = wb.Measure("invalid", lambda a, b: float("nan"), is_similarity=True)
        >>> try:
        ...     wb.run("sample", measures=["cosine", invalid], queries=1, seeds=1, engine="fast")
        ... except wb.ConditionError as error:
        ...     print(error.results.runs["measure"].to_list(), len(error.results.failures))
        ['cosine'] 1
    """

    results: "Results"


def _remove_directory(directory: Path, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # A forked child must not delete its parent's directory.
        shutil.rmtree(directory, ignore_errors=True)


def _unpickle_results(files: dict[str, bytes]) -> "Results":
    directory = create_temp_directory()
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content)
    return Results(directory).mark_temporary()


class Results:
    """The results of an experiment, as `run` returns them or as opened from their directory.

    The tables are Polars frames with the columns of the directory's CSV files. They are computed from the stored
    clusters, so editing those files changes no result. Results can be pickled.

    Args:
        folder: The directory that `run` or `collect` wrote.

    Attributes:
        complete: Whether every planned run is stored.

    Examples:
        >>> _ = wb.run("sample", out="results", queries=1, seeds=2, engine="fast", report=False)
        >>> results = wb.Results("results")
        >>> results.complete, results.runs.height
        (True, 6)
        >>> results.clustering("q01", "cosine").assignments.shape, results.documents("q01").shape
        ((2, 10), (10, 2))
    """

    def __init__(self, folder: PathLike) -> None:
        self.store = Store(folder)
        check_verification(self.store)
        self.complete = self.store.is_complete()

    @classmethod
    def publish(cls, store: Store, jobs: int | None = None) -> Self:
        # Score the runs in `store`, and write the CSV tables.
        results = cls(store.directory)
        results.store.source_cache, results.store.members_cache = store.source_cache, store.members_cache
        results._tables = build_tables(results.store, jobs)
        texts = {f"{name}.csv": format_csv([table.columns, *table.rows()]) for name, table in results._tables.items()}
        with store.lock:
            # A slower process must not overwrite complete tables with its incomplete ones.
            if results.complete or not store.is_complete():
                with (
                    update_exports(store.directory / ".tables.json", texts) as writable_names,
                    write_in_transaction(store.directory),
                ):
                    for name in writable_names:
                        write_text(store.directory / name, texts[name])
                store.update_manifest(complete=results.complete)
        if results.complete:
            for subdirectory in ("", "arff", "assignments", "eigenvectors", "matrices", "queries"):
                remove_stale_temp_files(store.directory / subdirectory)
        return results

    def mark_temporary(self) -> Self:
        # Delete the directory when this object is garbage collected.
        self._finalizer = weakref.finalize(self, _remove_directory, self.folder, os.getpid())
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the files of a temporary directory too, because the process that created it will delete it."""
        if not hasattr(self, "_finalizer"):
            return Results, (self.folder,)
        paths = [path for path in self.folder.rglob("*") if path.is_file()]
        return _unpickle_results, ({path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths},)

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        # Recomputed, because a spreadsheet program may have altered the CSV files.
        return build_tables(self.store)

    @cached_property
    def score_table(self) -> ScoreTable:
        return ScoreTable.from_tables(self.store, self.spread, self.matrices, self.summary)

    @property
    def folder(self) -> Path:
        """The path of the results directory."""
        return self.store.directory

    @property
    def manifest(self) -> dict[str, Any]:
        """The contents of manifest.json, such as the `settings`, the `versions` and the `queries`."""
        return self.store.read_manifest()

    @property
    def runs(self) -> pl.DataFrame:
        """One row for each input, condition and seed, with each clustering score and its chance level."""
        return self._tables["runs"]

    @property
    def matrices(self) -> pl.DataFrame:
        """One row for each input, measure and weighting, with the scores of its matrix."""
        return self._tables["matrices"]

    @property
    def spread(self) -> pl.DataFrame:
        """One row for each input, condition and score, with its statistics over seeds and their chance levels."""
        return self._tables["spread"]

    @property
    def summary(self) -> pl.DataFrame:
        """One row for each corpus, condition and score: `spread` and `matrices`, averaged over the inputs."""
        return self._tables["summary"]

    @property
    def engines(self) -> pl.DataFrame:
        """The engine that computed each run, by `input`, `condition` and `seed`."""
        rows = [
            get_key_columns(case) | {"seed": seed, "engine": engine}
            for case, engine_by_seed in self.store.read_engines().items()
            for seed, engine in engine_by_seed.items()
        ]
        return pl.from_dicts(rows, schema={"input": str, "condition": str, "seed": int, "engine": str})

    @property
    def failures(self) -> dict[str, str]:
        """The last error message of each case that failed and is still incomplete, by case name."""
        return {case.name: message for case, message in self.store.read_failures().items()}

    def compare(
        self,
        score: str = "purity",
        by: str = "measure",
        *,
        statistic: str = "mean",
        above_chance: bool = True,
        where: Mapping[str, object] | None = None,
    ) -> Comparison:
        """Test every pair of a factor's levels on one score, with each query or sample as one pair of values.

        Factors that are neither compared nor fixed by `where` are averaged. With fewer than six inputs, no difference
        is significant.

        Args:
            score: A score in `runs` or `matrices`, such as "nmi".
            by: The factor to compare: "measure", "weighting", "clusterer" or "n_clusters".
            statistic: How to aggregate an input's seeds: "mean", "best", "worst", "min" or "max".
            above_chance: Subtract the score's chance level first. Raw scores also reward the clusters' sizes.
            where: The levels to keep, by factor or "corpus", such as `{"corpus": "r8", "n_clusters": [4, 8]}`.

        Returns:
            The paired tests.
        """
        cases, warning = self.store.plan.cases, "" if self.complete else "INCOMPLETE."
        return build_comparison(self.score_table, cases, score, by, statistic, above_chance, where or {}, warning)

    def clustering(
        self,
        query: str,
        measure: str | None = None,
        *,
        corpus: str | None = None,
        weighting: str | None = None,
        clusterer: str | None = None,
        n_clusters: int | None = None,
    ) -> Clustering:
        """Load the cluster assignments of one input under one condition.

        Each argument after `query` is a value in the column of that name in `runs`, and is required only if it varies.

        Args:
            query: The input's text, or its name in the `input` column, such as "q01" or, for a sample, "s01".
            measure: The measure's name.
            corpus: The corpus's name.
            weighting: The weighting's name.
            clusterer: The clusterer, with its options.
            n_clusters: The requested number of clusters.

        Returns:
            The seeds and their assignments, which have a column for each row of `documents`.
        """
        case = self._find_case(
            query, measure=measure, corpus=corpus, weighting=weighting, clusterer=clusterer, n_clusters=n_clusters
        )
        runs = self.store.load_assignments(case)
        return Clustering(tuple(runs), np.array(list(runs.values()), np.int32).reshape(-1, case.input.documents))

    def documents(self, query: str, *, corpus: str | None = None) -> pl.DataFrame:
        """List the documents of one input, in their shuffled order.

        Args:
            query: The input's text, or its name in the `input` column, such as "q01" or, for a sample, "s01".
            corpus: The corpus's name, if there are several.

        Returns:
            The `id` and `label` of each document.
        """
        members = self.store.load_members(self._find_case(query, corpus=corpus).input)
        labels: Sequence[str | None] = members.labels or [None] * len(members.ids)
        return pl.DataFrame({"id": members.ids, "label": labels}, schema={"id": str, "label": str})

    def _find_case(self, query: str, **levels: Any) -> Case:
        specified = {factor: level for factor, level in levels.items() if level is not None}
        cases = [
            case
            for case in self.store.plan.cases
            if query in (case.input.text, case.input.name) and specified.items() <= get_key_columns(case).items()
        ]
        if not cases:
            raise ParameterError(f"No case matches the query {query!r} with {specified}. `.runs` lists the cases.")
        for factor in levels:
            if len(choices := dict.fromkeys(get_key_columns(case)[factor] for case in cases)) > 1:
                raise ParameterError(
                    f"Several cases match. Give `{factor}`, one of {', '.join(map(repr, choices))}.", parameter=factor
                )
        return cases[0]

    def format_heading(self) -> str:
        plan = self.store.plan
        runs = format_count(plan.run_count, "run")
        if not self.complete:
            missing_count = sum(len(self.store.find_missing_seeds(case)) for case in plan.cases)
            runs = f"INCOMPLETE, {plan.run_count - missing_count:,} of {runs}"
        elif not plan.run_count:
            runs = f"no runs, since there are no labels to count the clusters by. Give {format_option('n_clusters')}"
        return f"{plan.name}: {format_count(len(plan.inputs), *plan.input_noun)}, {runs}"

    def build_overview_table(self) -> TableBlock:
        plan = self.store.plan
        is_averaged = plan.settings.measures and len(plan.inputs) > len(plan.corpora)
        suffix = f" The scores are averages over {plan.input_noun[1]}." if is_averaged else ""
        return build_table(*self.build_overview(), f"{self.format_heading()}.{suffix}")

    def build_overview(self) -> tuple[list[str], list[list[Any]]]:
        # Return the summary as column names and rows.
        # Each measure has a column and each score a row. A sweep or a set of given files would need too many columns,
        # so there each combination of levels has a row and the main scores have the columns.
        plan = self.store.plan
        if plan.is_sweep or not plan.settings.measures:
            return self._build_sweep_overview()
        measures = list(dict.fromkeys(self.summary["measure"]))
        records = {(record["score"], record["measure"]): record for record in self.summary.to_dicts()}
        rows = []
        for score in dict.fromkeys(self.summary["score"]):
            statistics = [(score, "mean")]
            if CATALOGUE[score].has_chance_level:
                statistics.append(("... by chance", "chance_mean"))
            if score in PURITIES:
                statistics = [(f"{score}, mean of seeds", "mean"), ("... by chance", "chance_mean")]
                statistics += [(f"{score}, best seed", "max"), ("... by chance ", "chance_max")]
            for title, column in statistics:
                rows.append([title, *(records.get((score, measure), {}).get(column) for measure in measures)])
        if not self.complete:  # The averages may be over different inputs.
            input_counts = [
                min(record["queries"] for record in records.values() if record["measure"] == measure)
                for measure in measures
            ]
            rows.append([f"{plan.input_noun[1]} averaged", *input_counts])
        return ["score", *measures], rows

    def _build_sweep_overview(self) -> tuple[list[str], list[list[Any]]]:
        plan = self.store.plan
        if plan.settings.measures:
            table, key_columns = self.summary, {factor: factor for factor in plan.varying_factors}
        else:
            table, key_columns = self.spread, {"file": "query", "clusterer": "clusterer", "n_clusters": "n_clusters"}
        class_counts = [input_.classes for input_ in plan.inputs]
        columns = dict(_CLUSTERING_COLUMNS) if any(class_counts) else {}
        if "precision_at_10" in table["score"].to_list():
            columns["precision_at_10"] = "precision_at_10", "mean"
        columns |= _MATRIX_COLUMNS if plan.settings.method == "matrix" and not all(class_counts) else {}
        if columns and plan.settings.measures and not self.complete:  # The averages may be over different inputs.
            columns[plan.input_noun[1]] = next(iter(columns.values()))[0], "queries"
        scores_by_key: dict[tuple[Any, ...], dict[str, Any]] = {
            tuple(record[name] for name in key_columns.values()): {} for record in map(get_key_columns, plan.cases)
        }
        for record in table.to_dicts():
            scores_by_key.setdefault(tuple(record[name] for name in key_columns.values()), {})[record["score"]] = record
        rows = [
            [*key, *(scores.get(score, {}).get(column) for score, column in columns.values())]
            for key, scores in scores_by_key.items()
        ]
        return [*key_columns, *columns], rows

    def __repr__(self) -> str:
        return f"<Results of {self.format_heading()}>"

    def _repr_html_(self) -> str:
        return to_html(self.build_overview_table())
