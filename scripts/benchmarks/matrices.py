"""Real matrices for the k-means benchmarks, selected only by size."""

import numpy as np
from timing import get_corpus_archive

from wekabridge.experiment.selection import Selection
from wekabridge.measures import get_measure
from wekabridge.text import prepare


def load_newsgroups():
    return prepare(get_corpus_archive("20newsgroups"))


def select_query_by_size(documents, size):
    """Select the first random query of three keywords that matches `size` documents, within 5%."""
    keywords, rng = documents.keywords(), np.random.RandomState(0)
    counts = documents.counts.tocsc()
    while True:
        words = rng.choice(keywords if size > 500 else documents.keywords(6000), 3, replace=False)
        terms = documents.query_terms(" ".join(words))
        if abs(len(np.unique(counts[:, terms].indices)) - size) < size / 20:
            return Selection.from_terms(documents, terms, 0)


def compute_full_matrix(selection, measure):
    return np.vstack(list(selection.compute_matrix(get_measure(measure)).iter_blocks()))
