"""Preparing term weights for clustering by topic."""

import numpy as np
from scipy.sparse import csr_matrix, diags

from wekabridge.text.schemes import count_document_frequencies

DEFAULT_SCHEME = "log-tfidf"
# A term's minimum number and maximum fraction of documents, from the strictest limits to none.
_FREQUENCY_LIMITS = ((3, 0.5), (2, 1.0), (1, 1.0))
_MIN_RETAINED_FRACTION = 0.99
_MIN_DOCUMENTS_FOR_LIMITS = 20  # In a smaller corpus, the few remaining terms would make different texts equal.


def select_terms(weights: csr_matrix) -> np.ndarray:
    """Return the indices of the columns that are neither too rare nor too frequent to separate topics.

    The limits are relaxed if they would empty over 1% of the rows, as in a corpus of short texts or duplicates.
    """
    frequencies, has_term = count_document_frequencies(weights), weights.astype(bool)
    if weights.shape[0] < _MIN_DOCUMENTS_FOR_LIMITS:
        return np.flatnonzero(frequencies)
    for min_count, max_fraction in _FREQUENCY_LIMITS:
        is_selected = (frequencies >= min_count) & (frequencies <= max_fraction * weights.shape[0])
        if np.count_nonzero(has_term @ is_selected) >= _MIN_RETAINED_FRACTION * np.count_nonzero(weights.getnnz(1)):
            break
    return np.flatnonzero(is_selected)


def normalize_rows(weights: csr_matrix) -> csr_matrix:
    """Scale each row to unit length. An empty row stays empty."""
    norms = np.sqrt(np.asarray(weights.multiply(weights).sum(axis=1)).ravel())
    return csr_matrix(diags(1 / np.where(norms > 0, norms, 1)) @ weights)
