"""The weighting schemes, which convert term counts to weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_BM25_K1, _BM25_B = 1.2, 0.75


@dataclass(frozen=True)
class WeightingScheme:
    # Applied to each count, its document's length, and the mean length of the training documents.
    tf_function: Callable[[np.ndarray, np.ndarray, float], np.ndarray]
    idf_function: Callable[[np.ndarray, int], np.ndarray] | None  # applied to document frequencies and document count
    is_linear: bool = True  # whether proportional counts give proportional weights

    def compute_idf(self, frequencies: np.ndarray, document_count: int) -> np.ndarray:
        """Return each term's idf, which is 0 for a term with a document frequency of 0."""
        idf = self.idf_function(np.maximum(frequencies, 1), document_count) if self.idf_function else 1.0
        return np.where(frequencies > 0, idf, 0.0)

    def compute_weights(
        self, counts: csr_matrix, idf: np.ndarray, mean_length: float, full_counts: csr_matrix | None = None
    ) -> csr_matrix:
        """If `counts` has only some of the documents' terms, their lengths come from `full_counts`."""
        from scipy.sparse import csr_matrix

        lengths = np.asarray((counts if full_counts is None else full_counts).sum(axis=1)).ravel()
        # Dividing before multiplying gives 1/3 and 2/6 identical bits.
        tf = self.tf_function(counts.data, np.repeat(lengths, np.diff(counts.indptr)), mean_length)
        weights = csr_matrix((tf * idf[counts.indices], counts.indices.copy(), counts.indptr.copy()), counts.shape)
        weights.eliminate_zeros()
        return weights


def _get_counts(counts: np.ndarray, *_: object) -> np.ndarray:
    return counts


def _compute_relative_tf(counts: np.ndarray, lengths: np.ndarray, _mean_length: float) -> np.ndarray:
    return counts / lengths


def _compute_bm25_tf(counts: np.ndarray, lengths: np.ndarray, mean_length: float) -> np.ndarray:
    return counts * (_BM25_K1 + 1) / (counts + _BM25_K1 * (1 - _BM25_B + _BM25_B * lengths / mean_length))


def _compute_log_idf(frequencies: np.ndarray, document_count: int) -> np.ndarray:
    return np.log(document_count / frequencies)


def _compute_bm25_idf(frequencies: np.ndarray, document_count: int) -> np.ndarray:
    """Lucene's variant, which is positive even for a term in most documents."""
    return np.log1p((document_count - frequencies + 0.5) / (frequencies + 0.5))


DEFAULT_SCHEME = "relative-tfidf"
SCHEMES = {
    DEFAULT_SCHEME: WeightingScheme(_compute_relative_tf, _compute_log_idf),
    "relative-tfidf-plus-one": WeightingScheme(_compute_relative_tf, lambda df, count: 1 + np.log(count / df)),
    "tfidf": WeightingScheme(_get_counts, _compute_log_idf),
    "tfidf-log2": WeightingScheme(_get_counts, lambda df, count: np.log2(count / df)),
    "log-tfidf": WeightingScheme(lambda counts, *_: 1 + np.log(counts), _compute_log_idf, is_linear=False),
    "bm25": WeightingScheme(_compute_bm25_tf, _compute_bm25_idf, is_linear=False),
    "tf": WeightingScheme(_get_counts, None),
    "binary": WeightingScheme(lambda counts, *_: np.sign(counts), None, is_linear=False),
}


def count_nonempty_documents(counts: csr_matrix) -> int:
    return int(np.count_nonzero(np.diff(counts.indptr)))


def compute_mean_length(counts: csr_matrix) -> float:
    """Return the mean term count of the documents that have terms, or 1 if there are none."""
    return float(counts.data.sum()) / count_nonempty_documents(counts) if counts.nnz else 1.0


def count_document_frequencies(counts: csr_matrix) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def to_canonical_csr(counts: csr_matrix) -> csr_matrix:
    """Remove duplicate entries and stored zeros, so that a column's entry count is its document frequency."""
    from scipy.sparse import csr_matrix

    counts = csr_matrix(counts)
    if not (counts.has_canonical_format and counts.data.all()):
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return counts
