"""WEKA's SimpleKMeans, computed without Java."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from wekabridge.arff import as_table
from wekabridge.clustering.clusterer import Clusterer, parse_seeds
from wekabridge.clustering.engines import EngineInput
from wekabridge.clustering.kmeans_options import KMeansOptions, format_kmeans_options


class SimpleKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """A scikit-learn clusterer that computes the clusters of WEKA's SimpleKMeans without Java.

    `X` may be dense or sparse, and NaN is a missing value. As in WEKA, a sparse matrix can give other clusters than the
    same dense values. A fitted estimator, and its pickle, contain the training rows. For weighted rows, use
    `wekabridge.kmeans`.

    Args:
        n_clusters: WEKA's -N. There are fewer clusters if too few rows are distinct, or a cluster becomes empty.
        init: "random", "k-means++" or "farthest-first".
        distance: "euclidean" or "manhattan".
        normalise: Scale each column to the range from 0 to 1 within the distance, as WEKA does by default. `inertia_`,
            `score` and `transform` are then in the scaled units.
        max_iterations: WEKA's -I, the maximum number of iterations.
        random_state: WEKA's seed, -S. If it is None or a RandomState, a seed is drawn at random.

    Attributes:
        labels_: Each training row's cluster.
        cluster_centers_: The centroids, in the units of `X`.
        inertia_: The error that WEKA prints: the sum of squared distances, or of Manhattan distances.

    Examples:
        >>> from wekabridge.estimators import SimpleKMeans
        >>> kmeans = SimpleKMeans(n_clusters=2).fit([[0], [1], [8], [9]])
        >>> kmeans.labels_.tolist(), kmeans.cluster_centers_.tolist()
        ([1, 1, 0, 0], [[8.5], [0.5]])
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        init: str = "random",
        distance: str = "euclidean",
        normalise: bool = True,
        max_iterations: int = 500,
        random_state: int | np.random.RandomState | None = 10,
    ) -> None:
        self.n_clusters, self.init, self.distance, self.normalise = n_clusters, init, distance, normalise
        self.max_iterations, self.random_state = max_iterations, random_state

    def fit(self, X: ArrayLike | csr_matrix, y: object = None) -> Self:
        """Cluster the rows.

        Args:
            X: The training rows.
            y: Ignored.

        Returns:
            The fitted estimator.
        """
        options = format_kmeans_options(self.init, self.distance, self.normalise)
        clusterer = Clusterer(self.n_clusters, self.max_iterations, options=options)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        dataset = EngineInput.from_table(as_table(self._validate_input(X, reset=True)))
        (self._run,) = dataset.fast_kmeans.fit_models(clusterer, parse_seeds([int(seed)]), 1)
        self._is_squared = not KMeansOptions.from_clusterer(clusterer).is_manhattan
        self.labels_, self.cluster_centers_ = self._run.assignments, self._run.centroids
        self.inertia_, self._n_features_out = self._run.squared_error, len(self.cluster_centers_)
        return self

    def predict(self, X: ArrayLike | csr_matrix) -> np.ndarray:
        """Assign rows to clusters.

        Args:
            X: The rows to assign.

        Returns:
            The index of each row's nearest centroid.
        """
        return self._compute_errors(X).argmin(axis=1).astype(np.int32)

    def transform(self, X: ArrayLike | csr_matrix) -> np.ndarray:
        """Compute WEKA's distance from each row to each centroid.

        Args:
            X: The rows to transform.

        Returns:
            The distances, with a column for each cluster.
        """
        errors = self._compute_errors(X)
        return np.sqrt(errors) if self._is_squared else errors

    def score(self, X: ArrayLike | csr_matrix, y: object = None) -> float:
        """Score rows by their distances to the nearest centroids.

        Args:
            X: The rows to score.
            y: Ignored.

        Returns:
            The negated error, so that higher is better.
        """
        return -float(self._compute_errors(X).min(axis=1).sum())

    def _compute_errors(self, X: ArrayLike | csr_matrix) -> np.ndarray:
        check_is_fitted(self)
        return self._run.compute_distances(self._validate_input(X, reset=False))

    def _validate_input(self, X: ArrayLike | csr_matrix, reset: bool) -> np.ndarray | csr_array:
        # The run keeps a reference to its training rows, so copy them in case the caller modifies `X`.
        values = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=float, order="C", copy=reset, ensure_all_finite="allow-nan"
        )
        return csr_array(values) if issparse(values) else values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
