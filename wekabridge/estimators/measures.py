"""A transformer from vectors to their similarities or distances."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from wekabridge.measures import Measure, get_measure, pairwise


class MeasureTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from each row to its similarities or distances to the training rows.

    Follow it with `SimpleKMeans` for the thesis's method. The measures ts-ss, ts, ss, kl and jensen-shannon raise an
    error for a row of zeros, such as a text without any known term.

    Args:
        measure: A `Measure` or its name, such as "smtp:lambda=0.5".
        as_distance: Convert a similarity s to 1 - s, as `metric="precomputed"` expects.
        jobs: The number of threads. The default is one for each core.

    Attributes:
        measure_: The measure, fitted to the training rows.

    Examples:
        >>> from wekabridge.estimators import MeasureTransformer
        >>> transformer = MeasureTransformer("cosine").fit([[1, 0], [0, 1]])
        >>> transformer.transform([[3, 4]]).round(2).tolist()
        [[0.6, 0.8]]
    """

    def __init__(
        self, measure: str | Measure = "cosine", *, as_distance: bool = False, jobs: int | None = None
    ) -> None:
        self.measure, self.as_distance, self.jobs = measure, as_distance, jobs

    def fit(self, X: ArrayLike | csr_matrix, y: object = None) -> Self:
        """Store the training rows, and fit the measure to them.

        Args:
            X: The training rows.
            y: Ignored.

        Returns:
            The fitted estimator.
        """
        self._rows = self._validate_input(X, reset=True)
        self._n_features_out = self._rows.shape[0]
        self.measure_ = get_measure(self.measure).ensure_fitted(self._rows)
        return self

    def transform(self, X: ArrayLike | csr_matrix) -> np.ndarray:
        """Compare rows with the training rows.

        Args:
            X: The rows to compare.

        Returns:
            A matrix with a row for each row of `X`, and a column for each training row.
        """
        check_is_fitted(self)
        return self._compare_rows(self._validate_input(X, reset=False))

    def fit_transform(self, X: ArrayLike | csr_matrix, y: object = None) -> np.ndarray:
        """Fit and transform, comparing each pair of rows once.

        Args:
            X: The training rows.
            y: Ignored.

        Returns:
            The square matrix of their similarities or distances.
        """
        return self.fit(X)._compare_rows(self._rows)

    def _compare_rows(self, rows: np.ndarray | csr_matrix) -> np.ndarray:
        return pairwise(rows, self._rows, self.measure_, as_distance=self.as_distance, jobs=self.jobs)

    def _validate_input(self, X: ArrayLike | csr_matrix, reset: bool) -> np.ndarray | csr_matrix:
        needs_counts = get_measure(self.measure).needs_counts
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=float, copy=reset, ensure_non_negative=needs_counts
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, get_measure(self.measure).needs_counts
        return tags
