"""A scikit-learn classifier that wraps any WEKA classifier."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from wekabridge.arff import Attribute, Table, as_table
from wekabridge.arff.table import make_unique_name
from wekabridge.java.model_metadata import ModelMetadata
from wekabridge.java.runtime import Jars, use_jars
from wekabridge.models import fitting
from wekabridge.tables.header_matching import match_header

if TYPE_CHECKING:
    import polars as pl


class WekaClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that WEKA trains and applies.

    `X` may be dense or sparse, and NaN is a missing value. In a pandas or Polars frame, non-numeric columns are nominal
    attributes. There is no `sample_weight`, because WEKA's random choices do not treat a weight as repeated rows.

    Args:
        classifier: A WEKA classifier's name and options, such as "J48 -C 0.25". Its seed is the -S among them.
        filters: WEKA filters with their options. They are applied in order, and fitted to the training rows only.
        jars: Jars or WEKA package directories that contain more schemes.

    Attributes:
        classes_: The sorted classes.
        model_: The bytes of a WEKA model file. Loading one can run code, so load only those that you trust.

    Examples:
        >>> from wekabridge.estimators import WekaClassifier
        >>> classifier = WekaClassifier("IBk -K 1").fit([[0], [1], [8], [9]], ["low", "low", "high", "high"])
        >>> classifier.predict([[2], [7]]).tolist()
        ['low', 'high']
    """

    def __init__(self, classifier: str = "J48", *, filters: str | Sequence[str] = (), jars: Jars = None) -> None:
        self.classifier, self.filters, self.jars = classifier, filters, jars

    def fit(self, X: "ArrayLike | csr_matrix | pl.DataFrame", y: ArrayLike) -> Self:
        """Train the classifier.

        Args:
            X: The training rows.
            y: The class of each row.

        Returns:
            The fitted estimator.
        """
        labels = column_or_1d(validate_data(self, y=y), warn=True)
        check_classification_targets(labels)
        self._has_labels = _has_non_numeric_columns(X)
        features = self._convert_features(X, reset=True)
        check_consistent_length(features.matrix, labels)
        self.classes_, class_indices = np.unique(labels, return_inverse=True)
        self._attributes = features.attributes
        self._class = Attribute(make_unique_name("class", features.names), "nominal", tuple(map(str, self.classes_)))
        filters = [self.filters] if isinstance(self.filters, str) else self.filters
        with use_jars(self.jars):
            table = self._append_class(features, class_indices)
            self.model_ = fitting.fit_model(
                table, self._class.name, self.classifier, filters, ModelMetadata().to_json()
            )
        return self

    def predict_proba(self, X: "ArrayLike | csr_matrix | pl.DataFrame") -> np.ndarray:
        """Compute WEKA's class distribution for each row.

        Args:
            X: The rows to classify.

        Returns:
            The probabilities, with a column for each of `classes_`.
        """
        check_is_fitted(self)
        features = self._convert_features(X, reset=False)
        with use_jars(self.jars):
            return fitting.apply_model(self.model_, self._append_class(features, np.full(len(features), np.nan)))

    def predict(self, X: "ArrayLike | csr_matrix | pl.DataFrame") -> np.ndarray:
        """Predict the class of each row.

        Args:
            X: The rows to classify.

        Returns:
            The most probable class of each row.
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def _convert_features(self, X: "ArrayLike | csr_matrix | pl.DataFrame", reset: bool) -> Table:
        if self._has_labels:
            frame = validate_data(self, X, reset=reset, skip_check_array=True)
            table = as_table(frame).select(map(str, frame.columns))  # pandas's index is not a feature.
            table = as_table(
                table, nominal=[attribute.name for attribute in table.attributes if attribute.kind == "string"]
            )
            return table if reset else match_header(table, self._attributes, "none")
        values = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")
        names = getattr(self, "feature_names_in_", None)
        names = [f"x{column}" for column in range(values.shape[1])] if names is None else names
        return Table("X", map(Attribute, names), csr_array(values) if issparse(values) else values)

    def _append_class(self, features: Table, class_indices: np.ndarray) -> Table:
        return features.merge_columns(Table("y", [self._class], class_indices.astype(float)[:, None]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _has_non_numeric_columns(X: object) -> bool:
    """Return whether `X` is a Polars or pandas data frame with a non-numeric column."""
    dtypes = getattr(X, "dtypes", ()) if hasattr(X, "columns") else ()
    return not all(dtype.is_numeric() if hasattr(dtype, "is_numeric") else dtype.kind in "iuf" for dtype in dtypes)
