"""The settings and state of a reproduction, which loads corpora and runs each experiment in a subdirectory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from wekabridge.datasets.corpora import Corpus, find_corpus
from wekabridge.datasets.loading import load_corpus
from wekabridge.experiment.results import Results
from wekabridge.experiment.verification import verify_runs
from wekabridge.report import Section
from wekabridge.running import run
from wekabridge.text import Documents, Weighting
from wekabridge.utils.errors import LeftOutWarning, WekabridgeError
from wekabridge.utils.files import PathLike
from wekabridge.utils.messages import emit_warning

# WEKA's time per run is quadratic in the document count.
MAX_VERIFIED_DOCUMENTS = 1500


class ReportContent(NamedTuple):
    title: str
    summary: list[str]
    sections: list[Section]
    method_notes: Sequence[str]  # the decisions made where the paper does not specify its method


@dataclass(kw_only=True)
class ReproductionContext:
    """The validated arguments of `reproduce`, and the experiments that have been run or skipped so far."""

    paper: str
    data_directory: PathLike | None
    output_directory: Path
    corpora: Sequence[str]
    pools: Sequence[str]
    keyword_list: Sequence[str]
    weighting: Weighting
    clean: str
    keep_headers: bool | None  # None selects the paper's setting for each corpus
    seeds: tuple[int, ...]
    vector_seeds: tuple[int, ...]
    query_count: int
    engine: str
    verify_count: int
    random_state: int
    jobs: int | None
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by name
    experiments: list[Results] = field(default_factory=list)

    def try_load_corpus(self, name: str, keep_headers: bool = False, include: str | None = None) -> Corpus | None:
        """Load a corpus, or record it as skipped and return None. `keep_headers` is the paper's setting."""
        keep_headers = keep_headers and self.clean != "mail" if self.keep_headers is None else self.keep_headers
        try:
            return load_corpus(
                find_corpus(name, self.data_directory), clean=self.clean, keep_headers=keep_headers, include=include
            )
        except WekabridgeError as error:
            self.record_skipped(name, str(error))
            return None

    def record_skipped(self, name: str, reason: str) -> None:
        emit_warning(f"Left out {name}. {reason}", LeftOutWarning)
        self.skipped[name] = reason

    def run_experiment(self, name: str, documents: Documents, **options: Any) -> Results:
        directory = self.output_directory / name
        results = run(documents, out=directory, random_state=self.random_state, jobs=self.jobs, report=False, **options)
        results.store.source_cache.clear()  # Release `documents`. Reopening the results would score every run again.
        self.experiments.append(results)
        return results

    def run_vector_experiment(self, name: str, documents: Documents, measures: Sequence[str]) -> Results:
        """Run k-means on the term vectors of whole documents, without queries."""
        return self.run_experiment(
            f"{name}-whole", documents, measures=measures, queries=None, method="vectors", seeds=self.vector_seeds
        )

    def verify_experiments(self, experiments: Sequence[Results]) -> None:
        """Repeat `verify_count` random runs on WEKA, allocated round-robin to the experiments with small matrices."""
        clustered_cases = [[case for case in results.store.plan.cases if case.seeds] for results in experiments]
        min_documents = min((case.input.documents for cases in clustered_cases for case in cases), default=0)
        document_limit = max(MAX_VERIFIED_DOCUMENTS, min_documents)
        eligible_cases = [
            [case for case in cases if case.input.documents <= document_limit] for cases in clustered_cases
        ]
        schedule = sorted(
            (round_index, experiment_index)
            for experiment_index, cases in enumerate(eligible_cases)
            for round_index in range(min(sum(len(case.seeds) for case in cases), self.verify_count))
        )
        for index, run_count in Counter(index for _, index in schedule[: self.verify_count]).items():
            verify_runs(experiments[index].store, run_count, self.jobs, candidates=eligible_cases[index])


def get_summary_value(results: Results, measure: str, score: str, statistic: str = "mean") -> Any:
    """Return one cell of `results.summary`, or None if it has no row for `measure` and `score`."""
    return next(iter(results.summary.filter(measure=measure, score=score)[statistic]), None)
