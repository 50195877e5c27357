"""The documents of one input, in shuffled order, and their matrix under a measure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from wekabridge.clustering.compact_matrix import CompactMatrix
from wekabridge.experiment.model import Members
from wekabridge.measures import Measure, pairwise
from wekabridge.text import SCHEMES
from wekabridge.utils.errors import ParameterError
from wekabridge.utils.randomness import create_rng


def find_nonzero_rows(documents: Any) -> np.ndarray:
    """Return the indices of the rows that have any weight. Dense `Vectors` have already dropped their zero rows."""
    weights = documents.weights
    return np.arange(len(weights)) if isinstance(weights, np.ndarray) else np.flatnonzero(np.diff(weights.indptr))


@dataclass(frozen=True)
class Selection:
    documents: Any  # `Documents`, or also `Vectors` if `terms` is None
    terms: list[int] | None  # column indices, or None for the whole vocabulary
    rows: np.ndarray  # row indices, shuffled

    @classmethod
    def from_terms(cls, documents: Any, terms: list[int] | None, random_state: int) -> Self:
        """The order depends only on the terms and `random_state`, so that `export` and `run` agree."""
        rows = find_nonzero_rows(documents) if terms is None else documents.project(terms)[0]
        words = sorted(documents.vocabulary[term] for term in terms or ())
        return cls(documents, terms, create_rng(random_state, "shuffle", *words).permutation(rows))

    @classmethod
    def from_sample(cls, documents: Any, number: int, size: int, random_state: int) -> Self:
        """The sample depends only on the row count, so texts and their embeddings give the same rows."""
        rows = create_rng(random_state, "sample", str(number)).permutation(find_nonzero_rows(documents))
        return cls(documents, None, rows[:size])

    @property
    def text(self) -> str:
        return "(whole vocabulary)" if self.terms is None else " ".join(map(self.documents.find_query_word, self.terms))

    @property
    def ids(self) -> list[str]:
        return [self.documents.ids[row] for row in self.rows.tolist()]

    @property
    def labels(self) -> list[str] | None:
        labels = self.documents.labels
        return labels and [labels[row] for row in self.rows.tolist()]

    @property
    def members(self) -> Members:
        return Members(self.ids, self.labels, self.rows.tolist(), self.terms)

    def get_vectors(self) -> Any:
        """Return one row for each document. A query's rows are dense."""
        return self.documents.weights[self.rows] if self.terms is None else self._projected_vectors

    @cached_property
    def _projected_vectors(self) -> np.ndarray:
        matching_rows, weights = self.documents.project(self.terms)
        return weights[np.searchsorted(matching_rows, self.rows)]

    def compute_matrix(self, measure: Measure, jobs: int | None = None) -> CompactMatrix:
        vectors, (representatives, groups) = self.get_vectors(), self.group_rows(measure)
        values = pairwise(vectors[representatives], measure=measure.ensure_fitted(vectors), jobs=jobs)
        if not measure.is_compiled:
            # A function that computes in float32 is symmetric only up to rounding error.
            if np.abs(values - values.T).max() > 1e-5 * np.abs(values).max():
                raise ParameterError(
                    f"The measure {measure.label} is not symmetric, which the matrix scores require.",
                    parameter="measures",
                )
            values = np.where(np.tri(len(values), dtype=bool), values.T, values)
        return CompactMatrix(values, groups, groups)

    def group_rows(self, measure: Measure) -> tuple[np.ndarray, np.ndarray]:
        """Group the rows that are equivalent under `measure`. Return each group's first row, and each row's group."""
        if self.terms is None:
            return np.arange(len(self.rows)), np.arange(len(self.rows))
        return self._parallel_row_groups if measure.scale_free else self._equal_row_groups

    @cached_property
    def _equal_row_groups(self) -> tuple[np.ndarray, np.ndarray]:
        return _find_unique_rows(self._projected_vectors)

    @cached_property
    def _parallel_row_groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Computed where possible from the integer term counts, which have no rounding error."""
        if not SCHEMES[self.documents.weighting.scheme].is_linear:
            return _find_unique_rows(self._projected_vectors / self._projected_vectors.max(axis=1, keepdims=True))
        counts = self.documents.counts[self.rows][:, self.terms].toarray()
        return _find_unique_rows(counts // np.gcd.reduce(counts, axis=1, keepdims=True))

    def compute_preview(self, measure: Measure) -> np.ndarray:
        """Compute the matrix of the first 40 documents only. Stored probes depend on that number."""
        return pairwise(self.get_vectors()[:40], measure=measure)


def _find_unique_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row_bytes = np.ascontiguousarray(rows).view((np.void, rows.itemsize * rows.shape[1])).ravel()
    return np.unique(row_bytes, return_index=True, return_inverse=True)[1:]
