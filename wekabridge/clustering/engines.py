"""The three engines. Each takes an input, a clusterer and seeds, and yields each seed with its cluster assignments."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wekabridge.clustering.clusterer import KMEANS, Clusterer
from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.clustering.kmeans_options import KMeansOptions
from wekabridge.clustering.outputs import read_clusters
from wekabridge.java import bridge
from wekabridge.java.command import AddCluster
from wekabridge.java.heap import estimate_clusterer_heap, limit_thread_count
from wekabridge.utils.errors import get_choice
from wekabridge.utils.files import use_temp_directory
from wekabridge.utils.overflow import check_overflow
from wekabridge.utils.resources import get_job_count
from wekabridge.utils.threads import map_in_threads

if TYPE_CHECKING:
    from wekabridge.arff import Table
    from wekabridge.clustering.fast.engine import FastKMeans

SeedAssignments = Generator[tuple[int, np.ndarray], None, None]


@dataclass(frozen=True)
class EngineInput:
    """The data to cluster: a matrix or a table, an ARFF file, or the same data both in memory and in a file."""

    shape: tuple[int, int]
    matrix: CompactMatrix | None = None
    path: Path | None = None
    temp_parent: Path | None = None  # overrides the system's temporary directory
    table: "Table | None" = None
    stored_count: int | None = None  # the number of stored values, if the rows are sparse

    @classmethod
    def from_table(cls, table: "Table", path: Path | None = None) -> Self:
        """Wrap `table`. `path` is an existing ARFF file with exactly the same data."""
        return cls(table.matrix.shape, path=path, table=table, stored_count=table.matrix.nnz if table.sparse else None)

    @cached_property
    def fast_kmeans(self) -> "FastKMeans":
        """The fast engine for this data. It is cached, so that all runs share its preprocessing."""
        from wekabridge.clustering.fast.engine import FastKMeans

        data = self.matrix or self.table
        assert data is not None, "the fast engine needs the data in memory"
        return FastKMeans(data)

    def estimate_heap(self, clusterer: Clusterer, thread_count: int) -> int:
        is_kmeans = clusterer.name == KMEANS
        return estimate_clusterer_heap(self.shape, thread_count, is_kmeans, self.stored_count, clusterer.clusters)

    def get_thread_count(self, run_count: int, jobs: int | None, n_clusters: int | None, *, shares_jvm: bool) -> int:
        """Return how many of WEKA's runs on this data can be concurrent, within `jobs` and the available memory."""
        max_threads = min(get_job_count(jobs), run_count)
        return limit_thread_count(self.shape, max_threads, shares_jvm, self.stored_count, n_clusters)

    @contextmanager
    def ensure_arff_file(self) -> Iterator[tuple[Path, Path]]:
        """Yield the ARFF file's path and a temporary directory, in which the file is written if there is no `path`."""
        if self.table is not None:
            values = self.table.matrix.data if self.table.sparse else self.table.matrix
            check_overflow(values, max(len(self.table), self.table.weights.sum()), "The table")
        elif self.matrix is not None:
            check_overflow(self.matrix.values, self.shape[0], "The table")
        with use_temp_directory(self.temp_parent) as temp_directory:
            path = self.path or temp_directory / "input.arff"
            if self.path is None and self.matrix is not None:
                self.matrix.write_arff(path, "matrix")
            elif self.path is None:
                from wekabridge.arff import write_arff

                write_arff(path, self.table, relation="data")
            yield path.absolute(), temp_directory


def check_distances(clusterer: Clusterer, path: Path, heap: int) -> None:
    """Reject an ARFF file that exceeds SimpleKMeans's distance limit. WEKA resolves nesting, filters and -R."""
    if "-D" in clusterer.options:
        bridge.run_task(
            "nested_clusterers.check_distances", clusterer.format_scheme(0), str(path.absolute()), heap=heap
        )


def stream_runs(
    task: str, data: EngineInput, clusterer: Clusterer, thread_count: int, *arguments: object
) -> Generator[Any, None, None]:
    """Yield the results of a bridge task that takes an ARFF file's path, `arguments` and `thread_count`."""
    heap = data.estimate_heap(clusterer, thread_count)
    with data.ensure_arff_file() as (path, _):
        check_distances(clusterer, path, heap)
        yield from bridge.stream_task(task, str(path), *arguments, thread_count, heap=heap)


def _run_bridge(data: EngineInput, clusterer: Clusterer, seeds: Sequence[int], jobs: int | None) -> SeedAssignments:
    thread_count = data.get_thread_count(len(seeds), jobs, clusterer.clusters, shares_jvm=True)
    arguments = data.shape, [clusterer.format_specification(seed) for seed in seeds], clusterer.is_plain_kmeans
    with closing(stream_runs("clustering.add_cluster", data, clusterer, thread_count, *arguments)) as runs:
        yield from zip(seeds, runs, strict=True)


def _run_command(data: EngineInput, clusterer: Clusterer, seeds: Sequence[int], jobs: int | None) -> SeedAssignments:
    thread_count = data.get_thread_count(len(seeds), jobs, clusterer.clusters, shares_jvm=False)
    heap = data.estimate_heap(clusterer, 1)
    with data.ensure_arff_file() as (path, temp_directory), AddCluster(heap) as command:
        check_distances(clusterer, path, heap)

        def run_seed(seed: int) -> tuple[int, np.ndarray]:
            output_path = temp_directory / f"seed{seed}.arff"
            command.run(clusterer.format_specification(seed), path, output_path)
            assignments = read_clusters(output_path, data.shape[0])
            output_path.unlink()
            return seed, assignments

        yield from map_in_threads(run_seed, seeds, thread_count, interruptible=True)


def _run_fast(data: EngineInput, clusterer: Clusterer, seeds: Sequence[int], jobs: int | None) -> SeedAssignments:
    return data.fast_kmeans.iter_assignments(clusterer, seeds, jobs)


ENGINES = {"bridge": _run_bridge, "command": _run_command, "fast": _run_fast}


def validate_engine(clusterer: Clusterer, engine: str) -> None:
    """Raise ParameterError if `engine` is unknown or does not support `clusterer`. No data is needed."""
    if get_choice("engine", engine, ENGINES) is _run_fast:
        KMeansOptions.from_clusterer(clusterer)
