"""Representations of the same documents count as one corpus in Friedman's test."""

from dataclasses import replace

import numpy as np
import pytest

import wekabridge as wb

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.LeftOutWarning")
SAMPLE = wb.load_corpus("sample")
RNG = np.random.default_rng(0)
X, Y = RNG.random((2, len(SAMPLE), 4))
SHUFFLE = RNG.permutation(len(SAMPLE))
IDS, LABELS, TEXTS = (np.array(values) for values in (SAMPLE.ids, SAMPLE.labels, SAMPLE.texts))
NAMED = wb.load_corpus(SAMPLE.texts, labels=LABELS, ids=[f"doc{row}" for row in range(len(SAMPLE))])
WITH_EMPTY_TEXT = replace(NAMED, texts=["the", *SAMPLE.texts[1:]])
BY_CLASS = np.argsort(LABELS, kind="stable")

SAME_DOCUMENTS = {
    "label sequence": lambda: (NAMED, wb.Vectors(X, LABELS)),
    "renamed labels": lambda: (wb.Vectors(X, LABELS), wb.Vectors(Y, np.unique(LABELS, return_inverse=True)[1])),
    "shuffled ids": lambda: (SAMPLE, wb.Vectors(X, LABELS[SHUFFLE], ids=IDS[SHUFFLE])),
    "ids with other classes": lambda: (NAMED, wb.Vectors(X, LABELS[SHUFFLE], ids=NAMED.ids)),
    "empty document": lambda: (WITH_EMPTY_TEXT, wb.Vectors(X, LABELS)),
    "zero vector": lambda: (NAMED, wb.Vectors(X * (SHUFFLE > 0)[:, None], LABELS)),
    "truncated texts": lambda: (NAMED, wb.load_corpus([text[: len(text) // 2] for text in TEXTS], labels=LABELS)),
}
OTHER_DOCUMENTS = {
    "row numbers": lambda: (wb.Vectors(X, LABELS), wb.Vectors(Y, LABELS[SHUFFLE])),
    "other size": lambda: (wb.Vectors(X, LABELS), wb.Vectors(Y[:100], LABELS[:100])),
    "disjoint names": lambda: (
        wb.Vectors(X, LABELS, ids=NAMED.ids),
        wb.Vectors(Y, LABELS, ids=[f"x{id_}" for id_ in IDS]),
    ),
    "other texts": lambda: [
        wb.load_corpus(TEXTS[rows].tolist(), labels=LABELS[rows], ids=NAMED.ids[:60])
        for rows in (BY_CLASS[::2], BY_CLASS[1::2])
    ],
}


@pytest.mark.parametrize("case", [*SAME_DOCUMENTS, *OTHER_DOCUMENTS])
def test_friedman_test_counts_each_set_of_documents_once(case):
    corpora = dict(zip("ab", (SAME_DOCUMENTS | OTHER_DOCUMENTS)[case](), strict=True))
    settings = {"samples": 1, "sample_size": 20, "seeds": 1, "engine": "fast", "measures": ["cosine", "euclidean"]}
    comparison = wb.run(corpora, **settings).compare("nmi")
    assert (comparison.friedman is None) == ("counts them as one" in comparison.finding) == (case in SAME_DOCUMENTS)
