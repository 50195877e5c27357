"""Transformers from texts or counts to term weights."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from wekabridge.text import SCHEMES, Vocabulary, Weighting
from wekabridge.text.schemes import (
    DEFAULT_SCHEME,
    compute_mean_length,
    count_document_frequencies,
    count_nonempty_documents,
    to_canonical_csr,
)
from wekabridge.utils.errors import InputError, get_choice


class TermVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A scikit-learn transformer from texts to sparse term weights, with the terms and idf of the training texts.

    Args:
        scheme: The weighting formula, as in `wekabridge.Weighting`.
        stop_words: The words to exclude, as in `wekabridge.Weighting`.
        stem: Whether to reduce words to their stems.
        language: The language of the stop words and the stemmer, as in `wekabridge.Weighting`.
        stemmer: The stemming algorithm, as in `wekabridge.Weighting`.

    Attributes:
        idf_: The idf of each term.

    Examples:
        >>> from wekabridge.estimators import TermVectorizer
        >>> vectorizer = TermVectorizer("tf").fit(["The comets and the stars", "A star"])
        >>> vectorizer.get_feature_names_out().tolist()
        ['comet', 'star']
        >>> vectorizer.transform(["Star after star"]).toarray().tolist()
        [[0.0, 2.0]]
    """

    def __init__(
        self,
        scheme: str = DEFAULT_SCHEME,
        *,
        stop_words: str | Iterable[str] | None = "auto",
        stem: bool = True,
        language: str | None = None,
        stemmer: str = "snowball",
    ) -> None:
        self.scheme, self.stop_words, self.stem = scheme, stop_words, stem
        self.language, self.stemmer = language, stemmer

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Fit the vocabulary and its idf.

        Args:
            X: The training texts.
            y: Ignored.

        Returns:
            The fitted estimator.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> csr_matrix:
        """Fit and transform, tokenizing the texts once.

        Args:
            X: The training texts.
            y: Ignored.

        Returns:
            The weights, with a row for each text and a column for each term.
        """
        texts = _validate_texts(X)
        weighting = Weighting(self.stop_words, self.stem, self.scheme, self.language, self.stemmer)
        weighting.check_language(texts, "X")
        counts, terms = weighting.count_terms(texts)
        if not terms:
            raise InputError("The texts have no terms: they are empty, or contain only stop words.", parameter="X")
        self._vocabulary = Vocabulary.from_counts(counts, terms, weighting)
        self.idf_ = self._vocabulary.idf
        return self._vocabulary.transform_counts(counts, terms)

    def transform(self, X: Iterable[str]) -> csr_matrix:
        """Convert texts to term weights.

        Args:
            X: The texts.

        Returns:
            The weights, with a row for each text. A text without any known term has a row of zeros.
        """
        check_is_fitted(self)
        return self._vocabulary.transform_texts(_validate_texts(X))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """List the vocabulary.

        Args:
            input_features: Ignored.

        Returns:
            The term of each column.
        """
        check_is_fitted(self)
        return np.array(self._vocabulary.terms, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _validate_texts(X: Iterable[str]) -> list[str]:
    # Iterating over a string yields characters, and iterating over a data frame yields columns or their names.
    if isinstance(X, str) or len(getattr(X, "shape", ())) > 1:
        raise InputError("`X` must be a list of texts, or one column of a table.", parameter="X")
    texts = list(X)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f"X[{index}] is {text!r:.60}, not a string. Remove it, or replace it with ''.", parameter="X"
            )
    return texts


class TermWeighter(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A scikit-learn transformer from term counts to sparse term weights, with the idf of the training rows.

    Args:
        scheme: The weighting formula, as in `wekabridge.Weighting`.

    Attributes:
        idf_: Each column's idf, which is 0 for a term that occurs in no training row.

    Examples:
        >>> from wekabridge.estimators import TermWeighter
        >>> TermWeighter("tfidf").fit_transform([[2, 1], [0, 1]]).toarray().round(2).tolist()
        [[1.39, 0.0], [0.0, 0.0]]
    """

    def __init__(self, scheme: str = DEFAULT_SCHEME) -> None:
        self.scheme = scheme

    def fit(self, X: ArrayLike | csr_matrix, y: object = None) -> Self:
        """Fit the idf.

        Args:
            X: The term counts, with a row for each training document.
            y: Ignored.

        Returns:
            The fitted estimator.
        """
        counts = self._validate_counts(X, reset=True)
        self._scheme = get_choice("scheme", self.scheme, SCHEMES)
        self.idf_ = self._scheme.compute_idf(count_document_frequencies(counts), count_nonempty_documents(counts))
        self._mean_length = compute_mean_length(counts)
        return self

    def transform(self, X: ArrayLike | csr_matrix) -> csr_matrix:
        """Convert term counts to weights.

        Args:
            X: The term counts, with a row for each document.

        Returns:
            The weights, in the shape of `X`.
        """
        check_is_fitted(self)
        return self._scheme.compute_weights(self._validate_counts(X, reset=False), self.idf_, self._mean_length)

    def _validate_counts(self, X: ArrayLike | csr_matrix, reset: bool) -> csr_matrix:
        return to_canonical_csr(
            validate_data(self, X, reset=reset, accept_sparse="csr", dtype=float, ensure_non_negative=True)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
