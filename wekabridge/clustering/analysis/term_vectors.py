"""The term vectors of a corpus or of an exported file, and the words and documents that are typical of a cluster."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from wekabridge.arff import Table
from wekabridge.clustering.spectral.term_vectors import DEFAULT_SCHEME, normalize_rows, select_terms
from wekabridge.datasets.corpora import Corpus, describe_corpus
from wekabridge.datasets.dataset import Dataset
from wekabridge.text import Documents, Vocabulary, Weighting, WeightingLike
from wekabridge.text.arff_vectors import build_vector_table
from wekabridge.text.schemes import count_document_frequencies
from wekabridge.utils.errors import InputError
from wekabridge.utils.messages import log_note

_SAMPLE_DOCUMENT_COUNT = 10  # for each term, to find the word that it stands for
_EXCERPT_LENGTH = 80


@dataclass(frozen=True, eq=False)
class TermVectors:
    """`table` has a row for every document, even an empty one, and a column for each term of `vocabulary`."""

    table: Table
    vocabulary: Vocabulary
    ids: Sequence[str]
    texts: Sequence[str] | None = None  # None for exported vectors

    @classmethod
    def from_corpus(cls, corpus: Corpus, weighting: WeightingLike | None, prepared: Documents | None) -> Self:
        """Weigh the texts. `prepared` documents supply the settings that `weighting` does not."""
        if prepared is not None:
            weighting = prepared.apply_weighting(weighting or prepared.weighting).weighting
        weighting = Weighting.from_argument(DEFAULT_SCHEME if weighting is None else weighting)
        weighting.check_language(corpus.texts, corpus.name)
        log_note(describe_corpus(corpus.name, len(corpus), corpus.labels and list(filter(None, corpus.labels))))
        counts, terms = weighting.count_terms(corpus.texts)
        if not terms:
            raise InputError(f"No document of {corpus.name} has any terms: they are empty, or contain only stop words.")
        vocabulary = Vocabulary.from_counts(counts, terms, weighting)
        table = build_vector_table(vocabulary, vocabulary.transform_counts(counts, terms))
        return cls(table, vocabulary, corpus.ids, corpus.texts)

    @classmethod
    def from_exported(cls, dataset: Dataset) -> Self | None:
        """Return None unless the features are exactly the terms of the vocabulary in the file's header."""
        features, record = dataset.get_features(), dataset.schema.vocabulary
        if not record or len(record["terms"]) != len(features.attributes) or features.count_missing().any():
            return None
        return cls(features, Vocabulary.from_json(record), dataset.ids)

    def select_and_normalize(self) -> Self:
        """Keep the terms that can separate topics, and scale each row to unit length."""
        weights = csr_matrix(self.table.matrix)
        columns = select_terms(weights)
        # A document that shares no term has no neighbour, so it is left without a cluster, unless most are like it.
        shared = columns[count_document_frequencies(weights)[columns] > 1]
        if (is_isolated := weights[:, shared].getnnz(axis=1) == 0).mean() < 0.5:
            columns = np.intersect1d(columns, np.flatnonzero(count_document_frequencies(weights[~is_isolated])))
        attributes = [self.table.attributes[column] for column in columns]
        matrix = csr_array(normalize_rows(weights[:, columns])).sorted_indices()
        table = Table("vectors", attributes, matrix, self.table.weights)
        return replace(self, table=table, vocabulary=self.vocabulary.select_columns(columns.tolist()))

    def find_words(self, columns: Sequence[int], rows: np.ndarray) -> list[str]:
        """Return each term's most frequent word in the `rows` where it weighs most, or without texts the term."""
        terms, weighting = [self.vocabulary.terms[column] for column in columns], self.vocabulary.weighting
        if self.texts is None:
            return terms
        weights = self.table.matrix[rows][:, columns].toarray()
        sample = np.unique(rows[np.argsort(-weights, axis=0, kind="stable")[:_SAMPLE_DOCUMENT_COUNT]])
        counts = Counter(word for row in sample for word in weighting.tokenize_text(self.texts[row]))
        stop_words = weighting.stop_word_set
        words = [word for word, _ in reversed(counts.most_common()) if word not in stop_words]
        word_by_term = dict(zip(weighting.stem_words(words), words, strict=True))
        return [word_by_term.get(term, term) for term in terms]

    def rank_documents(self, centroid: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return `rows` in descending order of their cosine similarity to `centroid`."""
        return rows[np.argsort(-(normalize_rows(csr_matrix(self.table.matrix[rows])) @ centroid), kind="stable")]

    def get_excerpt(self, row: int) -> str | None:
        if self.texts is None:
            return None
        text = " ".join(self.texts[row].split())
        return text if len(text) <= _EXCERPT_LENGTH else f"{text[: _EXCERPT_LENGTH - 3]}..."
