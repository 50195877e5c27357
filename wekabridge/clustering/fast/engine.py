"""The fast engine's entry point: data preparation, and the distribution of seeds over threads."""

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wekabridge.clustering.clusterer import Clusterer
from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.clustering.fast import initialisation
from wekabridge.clustering.fast.iteration import run_seed
from wekabridge.clustering.fast.model import KMeansModel
from wekabridge.clustering.fast.preprocessing import PreparedData
from wekabridge.clustering.fast.spaces.space import Gram, Points, Space, build_space, choose_geometry
from wekabridge.clustering.fast.weka_arithmetic import Metric
from wekabridge.clustering.kmeans_options import KMeansOptions, create_unsupported_error
from wekabridge.utils.errors import ParameterError
from wekabridge.utils.resources import check_memory, get_job_count
from wekabridge.utils.threads import map_in_threads

if TYPE_CHECKING:
    from wekabridge.arff import Table

# A task on a small table holds several seeds, since scheduling a task costs as much as a run.
_CELLS_PER_TASK = 10_000_000


class FastKMeans:
    """SimpleKMeans on one table. The space for each distance is cached across seeds, cluster counts and `init`."""

    _data: PreparedData  # created by the first run, with that run's `jobs`

    def __init__(self, source: "Table | CompactMatrix") -> None:
        self._source = source
        self._spaces: dict[tuple[bool, bool], tuple[Metric, Space]] = {}

    def iter_assignments(
        self, clusterer: Clusterer, seeds: Sequence[int], jobs: int | None = None
    ) -> Generator[tuple[int, np.ndarray], None, None]:
        """Yield each seed with its rows' cluster assignments."""
        for seed, (assignments, _, _) in zip(seeds, self._run_seeds(clusterer, seeds, jobs, False), strict=True):
            yield seed, assignments

    def fit_models(
        self, clusterer: Clusterer, seeds: Sequence[int], jobs: int | None = None
    ) -> Generator[KMeansModel, None, None]:
        """Yield each seed's fitted model, which includes the centroids and the squared error."""
        for result in self._run_seeds(clusterer, seeds, jobs, True):
            yield KMeansModel(self._data, *result)

    def _run_seeds(
        self, clusterer: Clusterer, seeds: Sequence[int], jobs: int | None, with_centroids: bool
    ) -> Generator[tuple[np.ndarray, np.ndarray, Metric], None, None]:
        options, jobs = KMeansOptions.from_clusterer(clusterer), get_job_count(jobs)
        if not hasattr(self, "_data"):
            self._data = PreparedData(self._source, jobs)
        data = self._data
        if data.has_missing and not options.impute_missing:
            raise create_unsupported_error("SimpleKMeans with -M on data that has missing values")
        if options.init == "farthest-first" and not data.is_unweighted:
            raise ParameterError(
                "WEKA's farthest-first initialisation does not support row weights. Use another method.",
                parameter="init",
            )
        row_count, (distinct_count, column_count) = len(data.table.rows), data.matrix.shape
        metric, space = self._get_space(options, len(seeds), jobs)
        cell_count = min(options.n_clusters, distinct_count) * (
            3 * column_count + distinct_count * (not isinstance(space.geometry, Points))
        )
        check_memory(8 * cell_count * min(jobs, len(seeds)), "The fast engine", "Use fewer clusters.")
        select_initial_rows = self._create_initialiser(options, metric)
        default_columns = data.find_zero_excluding_columns(0)
        stop_flag, original_order = np.zeros(1, np.bool_), np.arange(row_count, dtype=np.uint32)

        def fit_seed(seed: int) -> tuple[np.ndarray, np.ndarray, Metric]:
            shuffled_order = original_order.copy()
            initial_rows = select_initial_rows(seed, shuffled_order)
            order = original_order if options.preserve_order else shuffled_order
            run_metric, run_space = metric, space
            # WEKA computes the ranges after its shuffle, and for sparse rows they depend on the first row.
            if order[0] and (columns := data.find_zero_excluding_columns(order[0])) != default_columns:
                run_metric = data.build_metric(options, columns)
                run_space = build_space(data, run_metric, type(space.geometry), 1)
            assignments = np.empty(row_count, np.int32)
            centroids = np.empty((len(initial_rows) if with_centroids else 0, column_count))
            cluster_count = run_seed(
                data.table,
                run_metric,
                run_space,
                order,
                initial_rows,
                options.max_iterations,
                stop_flag,
                assignments,
                centroids,
            )
            return assignments, centroids[:cluster_count], run_metric

        max_chunk_size = _CELLS_PER_TASK // max(data.matrix.size, row_count, cell_count * with_centroids)
        chunk_size = max(1, min(max_chunk_size, len(seeds) // (8 * jobs)))
        chunks = [seeds[start : start + chunk_size] for start in range(0, len(seeds), chunk_size)]
        try:
            if options.init == "farthest-first":  # The result does not depend on the seed.
                (result,) = map_in_threads(fit_seed, [0], interruptible=True)
                yield from ((result[0].copy(), *result[1:]) for _ in seeds)
                return
            # Centroids can be large, so limit the number of results that the caller has not consumed.
            ahead = 4 * jobs if with_centroids else None
            for results in map_in_threads(
                lambda chunk: list(map(fit_seed, chunk)), chunks, jobs, interruptible=True, max_pending=ahead
            ):
                yield from results
        finally:
            stop_flag[0] = True

    def _get_space(self, options: KMeansOptions, seed_count: int, jobs: int | None) -> tuple[Metric, Space]:
        data, key = self._data, (options.is_manhattan, options.normalise)
        geometry_type = choose_geometry(
            data, options.is_manhattan, min(options.n_clusters, data.matrix.shape[0]), seed_count
        )
        if key not in self._spaces or not isinstance(self._spaces[key][1].geometry, geometry_type | Gram):
            metric = data.build_metric(options, data.find_zero_excluding_columns(0))
            self._spaces[key] = metric, build_space(data, metric, geometry_type, jobs)
        return self._spaces[key]

    def _create_initialiser(self, options: KMeansOptions, metric: Metric) -> Callable[[int, np.ndarray], np.ndarray]:
        """Return a function from (seed, row order) to the initial rows. Random initialisation shuffles the order."""
        data, table, distinct_count = (self._data, self._data.table, self._data.matrix.shape[0])
        if options.init == "k-means++":
            return lambda seed, _: initialisation.select_kmeans_plus_plus_rows(
                table, metric, seed, options.n_clusters, distinct_count
            )
        if options.init == "farthest-first":
            return lambda *_: initialisation.select_farthest_first_rows(
                table, data.build_farthest_first_metric(), options.n_clusters, distinct_count
            )
        return lambda seed, order: initialisation.select_random_rows(table, seed, options.n_clusters, order)
