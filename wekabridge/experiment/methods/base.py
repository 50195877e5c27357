"""The interface of a method, and the code that the methods share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from wekabridge.clustering.clusterer import KMEANS, Clusterer
from wekabridge.clustering.engines import ENGINES, EngineInput, SeedAssignments
from wekabridge.clustering.schemes import resolve_clusterer
from wekabridge.experiment.model import Case, CorpusMetadata, Input, Members
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.sources import Sources
from wekabridge.experiment.store import Store
from wekabridge.java.heap import estimate_clusterer_heap
from wekabridge.utils.errors import ParameterError, format_option

# Clusters prepared data for one case, once for each seed.
Runner = Callable[[Case, Sequence[int]], SeedAssignments]


@dataclass
class Draft:
    """A plan's corpora and inputs, before anything is written to its directory."""

    corpora: list[CorpusMetadata] = field(default_factory=list)
    members: dict[Input, Members] = field(default_factory=dict)
    sources: dict[str, Any] = field(default_factory=dict)  # `Documents` or `Vectors`, by corpus name
    vectors: dict[str, Any] = field(default_factory=dict)  # the weightings that are `Vectors`, by name
    arff_copies: dict[str, Path] = field(default_factory=dict)  # temporary files to move into arff/, by input name


class Method(ABC):
    name: ClassVar[str]
    description: ClassVar[str]  # for the report; a template with the optional field {clusterers}
    has_arff_files: ClassVar[bool] = True

    @abstractmethod
    def load_sources(self, sources: Sources) -> dict[str, Any]: ...

    @abstractmethod
    def resolve_settings(self, settings: Settings, sources: Mapping[str, Any]) -> Settings:
        """Fill in this method's defaults, and reject the settings that do not apply to it."""

    @abstractmethod
    def create_draft(
        self, sources: Mapping[str, Any], settings: Settings, out: Path
    ) -> AbstractContextManager[Draft]: ...

    @abstractmethod
    def open_runner(
        self, store: Store, case: Case, keep_arff: bool, has_runs: bool, jobs: int | None
    ) -> AbstractContextManager[Runner]:
        """Prepare the data shared by all cases of this matrix, and write its files if they are missing."""

    @abstractmethod
    def estimate_memory(self, store: Store, case: Case) -> int:
        """Return the bytes that `case` needs while its data is loaded."""

    def describe_caveat(self, store: Store, cases: Iterable[Case]) -> str:
        """Return what limits the meaning of the stored results of `cases`, or ""."""
        return ""

    def resolve_engine(self, settings: Settings, default_engine: str) -> Settings:
        return replace(settings, engine=settings.engine or default_engine)

    def build_clusterer(
        self, specification: str, n_clusters: int | None, class_count: int, settings: Settings
    ) -> Clusterer | None:
        """Return None if the clusterer needs an N, and neither `n_clusters` nor `class_count` supplies one."""
        clusterer, seeds = resolve_clusterer(
            specification, n_clusters, max(class_count, 2), settings.max_iterations, None, settings.engine != "fast"
        )
        if clusterer.is_seeded and len(seeds) == 1:
            raise ParameterError(
                f"An experiment's seeds come from {format_option('seeds')}. "
                f"Remove -S from the clusterer {specification!r}.",
                parameter="clusterers",
            )
        return None if clusterer.clusters and not n_clusters and class_count < 2 else clusterer


@contextmanager
def open_engine_runner(data: EngineInput, settings: Settings, has_runs: bool, jobs: int | None) -> Iterator[Runner]:
    """Yield a runner on `settings.engine`. For WEKA, the data is written to disk once for all cases."""

    def run_seeds(case: Case, seeds: Sequence[int]) -> SeedAssignments:
        assert case.clusterer is not None
        return ENGINES[str(settings.engine)](data, case.clusterer, seeds, jobs)

    with ExitStack() as stack:
        if has_runs and settings.uses_weka:
            data = replace(data, path=stack.enter_context(data.ensure_arff_file())[0])
        yield run_seeds


def estimate_engine_memory(case: Case, settings: Settings, distinct_cell_count: int) -> int:
    """Estimate the bytes that clustering needs, in addition to those of the data."""
    if case.clusterer is None:
        return 8 * distinct_cell_count
    if settings.uses_weka:
        return estimate_run_heap(case)
    return 60 * case.input.stored if case.input.stored else 16 * distinct_cell_count


def estimate_run_heap(case: Case) -> int:
    """Return the Java heap size for one run of `case`."""
    assert case.clusterer is not None
    return estimate_clusterer_heap(
        case.shape, 1, case.clusterer.name == KMEANS, case.input.stored, case.clusterer.clusters
    )
