"""Running a clusterer for every number of clusters and seed, and collecting each run's squared error and centroids."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from wekabridge.arff import Table
from wekabridge.clustering.analysis.feature_space import FeatureSpace
from wekabridge.clustering.analysis.methods import ClusterInput
from wekabridge.clustering.clusterer import KMEANS, UNCLUSTERED, Clusterer
from wekabridge.clustering.engine_selection import estimate_bridge_seconds, run_on_selected_engine
from wekabridge.clustering.engines import ENGINES, EngineInput, stream_runs
from wekabridge.java import bridge
from wekabridge.java.heap import estimate_clusterer_heap
from wekabridge.utils.errors import ParameterError
from wekabridge.utils.messages import get_listener
from wekabridge.utils.resources import check_memory

if TYPE_CHECKING:
    from wekabridge.clustering.fast.model import KMeansModel


@dataclass(frozen=True)
class _RunResult:
    assignments: np.ndarray
    squared_error: float
    centroids: np.ndarray
    density_scores: Sequence[float] = ()


@dataclass(frozen=True)
class FitDetails:
    """The results that depend on the features, which `cluster` has and `score` does not."""

    data: ClusterInput
    space: FeatureSpace  # of `data.features`, which the centroids describe
    run_spaces: Sequence[FeatureSpace]  # of the clusterers' input: one for all, or each N's embedding
    n_clusters: Sequence[int | None]  # as requested, for each run
    squared_errors: np.ndarray
    get_centroids: Callable[[int], np.ndarray]  # by run index, in WEKA's internal encoding
    jobs: int | None
    density_scores: dict[str, np.ndarray]  # "log_likelihood" and "bic", for a density-based clusterer only
    engine: str


def run_clusterers(
    data: ClusterInput, clusterers: Sequence[Clusterer], seeds: Sequence[int], engine: str, jobs: int | None
) -> tuple[np.ndarray, FitDetails]:
    """Return every run's assignments and details, ordered by clusterer and then by seed."""
    run_count = len(clusterers) * len(seeds)
    check_memory(4 * run_count * len(data.features), "Storing every run's clusters", "Use fewer seeds.")
    tables = data.build_tables(clusterers, jobs)
    run = partial(_run_on_engine, data, tables, clusterers, seeds, jobs)
    if engine != "auto":
        return run(engine)
    bridge_seconds = estimate_bridge_seconds([table.matrix.shape for table in tables], clusterers, len(seeds), jobs)
    return run_on_selected_engine(run, clusterers[0], bridge_seconds)


def _run_on_engine(
    data: ClusterInput,
    tables: Sequence[Table],
    clusterers: Sequence[Clusterer],
    seeds: Sequence[int],
    jobs: int | None,
    engine: str,
) -> tuple[np.ndarray, FitDetails]:
    plan = [(clusterer, seed) for clusterer in clusterers for seed in seeds]
    normalize = not re.search(r'Distance[^"]* -D\b', clusterers[0].options)
    spaces = {table: FeatureSpace(table, normalize) for table in tables}
    inputs = {table: EngineInput.from_table(table) for table in tables}
    assignments, errors = np.full((len(plan), len(data.features)), UNCLUSTERED, np.int32), np.empty(len(plan))
    centroid_cache: dict[int, np.ndarray] = {}  # Centroids can be large, so only each clusterer's best are stored.
    density_scores = []

    get_listener().begin("Clustering", len(plan))
    with ExitStack() as stack:
        paths = {
            table: None if engine == "fast" else stack.enter_context(inputs[table].ensure_arff_file())[0]
            for table in inputs
        }
        for clusterer, table, start in zip(clusterers, tables, range(0, len(plan), len(seeds)), strict=True):
            best_index, source = start, replace(inputs[table], path=paths[table]) if paths[table] else inputs[table]
            with closing(_iter_runs(source, spaces[table], clusterer, seeds, engine, jobs)) as runs:
                for index, run in enumerate(runs, start):
                    # The last digits depend on the summation order, and would break ties between equal partitions.
                    assignments[index, data.rows], errors[index] = run.assignments, float(f"{run.squared_error:.11g}")
                    density_scores.append([float(f"{score:.11g}") for score in getattr(run, "density_scores", ())])
                    if index == start or errors[index] < errors[best_index]:
                        best_index, best_run = index, run
                    get_listener().advance(1)
            centroid_cache[best_index] = best_run.centroids

    space = spaces.get(data.features) or FeatureSpace(data.features, normalize and not data.measure)

    def get_centroids(index: int) -> np.ndarray:
        (clusterer, seed), table = plan[index], tables[0]
        if data.measure or (index not in centroid_cache and clusterer.name != KMEANS):
            return space.compute_centroids(assignments[index])
        if index in centroid_cache:
            return centroid_cache[index]
        (run,) = _iter_runs(inputs[table], space, clusterer, [seed], "fast" if engine == "fast" else "bridge", jobs)
        return run.centroids

    density_columns = dict(zip(("log_likelihood", "bic"), np.transpose(density_scores), strict=False))
    n_clusters, run_spaces = [clusterer.clusters for clusterer, _ in plan], list(spaces.values())
    return assignments, FitDetails(
        data, space, run_spaces, n_clusters, errors, get_centroids, jobs, density_columns, engine
    )


def _iter_runs(
    data: EngineInput, space: FeatureSpace, clusterer: Clusterer, seeds: Sequence[int], engine: str, jobs: int | None
) -> Generator["_RunResult | KMeansModel", None, None]:
    """Yield each seed's run. Only SimpleKMeans reports a squared error and centroids. Others' come from `space`."""
    if engine == "fast":
        yield from data.fast_kmeans.fit_models(clusterer, seeds, jobs)
        return
    is_kmeans = clusterer.name == KMEANS
    if engine == "command" and not is_kmeans:  # WEKA's command line does not name an unsupported attribute.
        bridge.run_task(
            "clustering.check_capabilities",
            clusterer.format_scheme(0),
            str(data.path),
            heap=estimate_clusterer_heap(data.shape, stored_count=data.stored_count),
        )
    if not is_kmeans and not bridge.run_task("nested_clusterers.is_density_based", clusterer.format_scheme(0)):
        with closing(ENGINES[engine](data, clusterer, seeds, jobs)) as runs:
            yield from (_evaluate_run(space, clusterer, clusters) for _, clusters in runs)
        return
    # AddCluster prints no statistics, so the bridge refits each of the command engine's models.
    command_clusters = dict(ENGINES[engine](data, clusterer, seeds, jobs)) if engine == "command" else {}
    task = "clustering.fit_kmeans" if is_kmeans else "nested_clusterers.fit_densities"
    thread_count = data.get_thread_count(len(seeds), jobs, clusterer.clusters, shares_jvm=True)
    specifications = [clusterer.format_scheme(seed) for seed in seeds]
    with closing(stream_runs(task, data, clusterer, thread_count, specifications)) as results:
        for seed, (clusters, *statistics) in zip(seeds, results, strict=True):
            clusters = command_clusters.pop(seed, clusters)
            yield (
                _RunResult(clusters, *statistics)
                if is_kmeans
                else _evaluate_run(space, clusterer, clusters, statistics)
            )


def _evaluate_run(
    space: FeatureSpace, clusterer: Clusterer, clusters: np.ndarray, density_scores: Sequence[float] = ()
) -> _RunResult:
    if clusters.max() < 0:
        raise ParameterError(
            f"{clusterer.label} left every row unclustered. Change its options.", parameter="clusterer"
        )
    centroids = space.compute_centroids(clusters)
    squared_error = np.nan if space.is_empty else space.compute_squared_error(clusters, centroids)
    return _RunResult(clusters, squared_error, centroids, density_scores)
