"""The terms and document frequencies of training texts, which map new texts into the same vector space."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import compress, count
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wekabridge.text.schemes import SCHEMES, compute_mean_length, count_document_frequencies, count_nonempty_documents
from wekabridge.text.weighting import Weighting

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms and document frequencies of training texts, which map new texts into the same vector space.

    `Documents.fitted_vocabulary` is the vocabulary of a prepared corpus.

    Attributes:
        weighting: The settings that convert texts to vectors.
        terms: The term of each column.
        frequencies: The number of training documents that contain each term.
        document_count: The number of training documents.
        mean_length: The mean number of terms in a training document.

    Examples:
        >>> vocabulary = wb.prepare(["Red stars", "A red planet"], "tfidf").fitted_vocabulary
        >>> vocabulary.terms, vocabulary.frequencies.tolist()
        (['planet', 'red', 'star'], [1, 2, 1])
        >>> vocabulary.transform_texts(["A star and a comet"]).toarray().round(3).tolist()
        [[0.0, 0.0, 0.693]]
    """

    weighting: Weighting
    terms: list[str] = field(repr=False)
    frequencies: np.ndarray = field(repr=False)
    document_count: int
    mean_length: float

    @classmethod
    def from_counts(cls, counts: csr_matrix, terms: Sequence[str], weighting: Weighting) -> Self:
        # Fit to training rows from `weighting.count_terms`. Empty columns and empty rows are ignored.
        frequencies = count_document_frequencies(counts)
        is_present, document_count = frequencies > 0, count_nonempty_documents(counts)
        present_terms = list(compress(terms, is_present.tolist()))
        return cls(weighting, present_terms, frequencies[is_present], document_count, compute_mean_length(counts))

    @cached_property
    def idf(self) -> np.ndarray:
        """The inverse document frequency of each term, as the weighting scheme defines it."""
        return SCHEMES[self.weighting.scheme].compute_idf(self.frequencies, self.document_count)

    @cached_property
    def _column_by_term(self) -> dict[str, int]:
        return dict(zip(self.terms, count()))

    def transform_texts(self, texts: Iterable[str]) -> csr_matrix:
        """Compute the term weights of new texts.

        Args:
            texts: The texts. An unknown term counts only towards a text's length.

        Returns:
            A SciPy CSR matrix with one row per text, even an empty one, and one column per term.
        """
        return self.transform_counts(*self.weighting.count_terms(texts))

    def transform_counts(self, counts: csr_matrix, terms: Sequence[str]) -> csr_matrix:
        # Like `transform_texts`, for a matrix of counts whose columns are `terms`.
        from scipy.sparse import csr_matrix

        columns = np.array([self._column_by_term.get(term, -1) for term in terms], np.int32)[counts.indices]
        known_entries = np.flatnonzero(columns >= 0)
        indptr, shape = np.searchsorted(known_entries, counts.indptr), (counts.shape[0], len(self.terms))
        known_counts = csr_matrix((counts.data[known_entries], columns[known_entries], indptr), shape=shape)
        known_counts.sort_indices()
        return SCHEMES[self.weighting.scheme].compute_weights(known_counts, self.idf, self.mean_length, counts)

    def select_columns(self, columns: Sequence[int]) -> Self:
        # Return a vocabulary of only these columns, in this order.
        terms = [self.terms[column] for column in columns]
        return replace(self, terms=terms, frequencies=self.frequencies[list(columns)])

    def to_json(self) -> dict[str, Any]:
        return {
            "weighting": asdict(self.weighting),
            "documents": self.document_count,
            "mean_length": self.mean_length,
            "terms": self.terms,
            "frequencies": self.frequencies.tolist(),
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        weighting, frequencies = Weighting(**record["weighting"]), np.array(record["frequencies"], np.int64)
        # Release 0.2.0 stored no mean length, and none of its schemes uses one.
        mean_length = record["mean_length"] if weighting.scheme == "bm25" else record.get("mean_length", 1.0)
        return cls(weighting, list(record["terms"]), frequencies, int(record["documents"]), mean_length)
