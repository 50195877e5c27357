"""The public `kmeans` function: WEKA's SimpleKMeans on data in memory."""

from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from wekabridge.clustering.clusterer import Clusterer, Seeds, parse_seeds
from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.clustering.engines import ENGINES, EngineInput
from wekabridge.clustering.kmeans_options import format_kmeans_options
from wekabridge.utils.errors import InputError, ParameterError, format_option, get_choice, validate_integer
from wekabridge.utils.messages import get_listener
from wekabridge.utils.progress import show_progress
from wekabridge.utils.resources import check_memory

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from scipy.sparse import sparray, spmatrix

    from wekabridge.arff import Table


@dataclass(frozen=True)
class Clustering:
    """The cluster assignments for each seed, from `kmeans` or `Results.clustering`.

    Attributes:
        seeds: The seeds, in the order of `assignments`.
        assignments: `assignments[i, row]` is the row's zero-based cluster for `seeds[i]`, or -1 if it is unclustered.

    Examples:
        >>> clustering = wb.kmeans([[0], [1], [8], [9]], 2, seeds="5-7", engine="fast")
        >>> clustering.seeds, clustering.assignments.shape
        ((5, 6, 7), (3, 4))
    """

    seeds: tuple[int, ...]
    assignments: np.ndarray


def _convert_to_floats(data: Any, parameter: str, requirement: str) -> np.ndarray:
    """Return `data` as a float array with NaN for missing values. `requirement` starts the error message."""
    try:
        values = np.ma.filled(data.astype(float), np.nan) if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"its dtype is {values.dtype}")
        if values.dtype == object and hasattr(data, "isna"):  # pandas.NA does not convert to float.
            values = np.where(data.isna(), np.nan, values)
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{requirement}: {error}.", parameter=parameter) from None


def _convert_to_matrix(X: Any) -> Any:
    requirement = "`X` must be numeric (for nominal attributes, pass a Table, or use `cluster`)"
    if hasattr(X, "tocsr"):
        from scipy.sparse import csr_array

        values = csr_array(X, copy=True)
        values.data = _convert_to_floats(values.data, "X", requirement)
        values.sum_duplicates()
    else:
        values = _convert_to_floats(X, "X", requirement)
    if values.ndim != 2 or not all(values.shape):
        raise InputError(f"`X` must be two-dimensional and non-empty, but has shape {values.shape}.", parameter="X")
    return values


def _build_input(X: Any, weights: "ArrayLike | None") -> EngineInput:
    from wekabridge.arff import Attribute, Table

    if not isinstance(X, Table):
        values = _convert_to_matrix(X)
        if isinstance(values, np.ndarray) and weights is None:
            return EngineInput(values.shape, CompactMatrix.from_array(values))
        X = Table("matrix", [Attribute(f"d{column + 1}") for column in range(values.shape[1])], values)
    if weights is not None:
        X = copy(X)
        X.weights = _convert_to_floats(weights, "weights", f"{format_option('weights')} must be numeric")
        if X.weights.shape != (len(X),) or not (np.isfinite(X.weights) & (X.weights >= 0)).all():
            raise ParameterError(
                f"{format_option('weights')} must have one finite, non-negative number for each of the "
                f"{len(X):,} rows.",
                parameter="weights",
            )
    return EngineInput.from_table(X)


def kmeans(
    X: "ArrayLike | sparray | spmatrix | Table",
    n_clusters: int,
    seeds: Seeds = 100,
    engine: str = "bridge",
    max_iterations: int = 500,
    jobs: int | None = None,
    *,
    init: str = "random",
    distance: str = "euclidean",
    normalise: bool = True,
    weights: "ArrayLike | None" = None,
    progress: bool = False,
) -> Clustering:
    """Run WEKA's SimpleKMeans on the rows of `X`, once for each seed.

    Args:
        X: An array, a numeric data frame, a SciPy sparse matrix, or a Table, all of whose attributes are used. NaN is a
            missing value. A sparse matrix is clustered as WEKA clusters sparse rows, which can differ from dense ones.
        n_clusters: The number of clusters. WEKA returns fewer if too few rows are distinct, or a cluster becomes empty.
        seeds: A count (100 means 1 to 100), a string such as "5-9", or an iterable of seeds.
        engine: "bridge", "command" or "fast". All return the same clusters.
        max_iterations: The maximum number of iterations per run.
        jobs: The number of cores to use. The default is all cores.
        init: The initialisation method: "random", "k-means++" or "farthest-first", which ignores the seed.
        distance: "euclidean", or "manhattan", for which the centroids are medians.
        normalise: Whether to scale each column to its range first.
        weights: One weight per row. These override the weights of a Table.
        progress: Whether to show a progress bar.

    Returns:
        The seeds, and the cluster assignments for each seed.

    Examples:
        >>> X = np.array([[0, 0], [0, 1], [8, 8], [9, 8]])
        >>> wb.kmeans(X, 2, seeds=2, engine="fast").assignments.tolist()
        [[1, 1, 0, 0], [1, 1, 0, 0]]
    """
    clusterer = Clusterer(
        validate_integer(n_clusters, "n_clusters"),
        validate_integer(max_iterations, "max_iterations"),
        options=format_kmeans_options(init, distance, normalise),
    )
    seeds, data = parse_seeds(seeds), _build_input(X, weights)
    check_memory(4 * len(seeds) * data.shape[0], "Storing the assignments of all seeds", "Use fewer seeds.")
    assignments = np.empty((len(seeds), data.shape[0]), np.int32)
    with show_progress(progress):
        get_listener().begin("Clustering", len(seeds))
        for index, (_, clusters) in enumerate(get_choice("engine", engine, ENGINES)(data, clusterer, seeds, jobs)):
            assignments[index] = clusters
            get_listener().advance(1)
    return Clustering(seeds, assignments)
