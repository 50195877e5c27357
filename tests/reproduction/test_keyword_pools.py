import numpy as np
import pytest

import wekabridge as wb
from wekabridge.reproduction.keyword_pools import PRINTED_KEYWORDS
from wekabridge.text import prepare


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
def test_printed_keywords_are_assigned_to_corpus_with_highest_relative_frequency(shared):
    frequencies = {}
    for name in PRINTED_KEYWORDS:
        documents = prepare(wb.load_corpus(shared / f"corpora/{name}.tar.xz", keep_headers=name == "20newsgroups"))
        term_counts = np.ravel(documents.counts.sum(axis=0))
        frequencies[name] = dict(zip(documents.vocabulary, term_counts / term_counts.sum(), strict=True))

    def find_top_corpus(word):
        return max(frequencies, key=lambda corpus: frequencies[corpus].get(word, 0))

    for name, words in PRINTED_KEYWORDS.items():
        assert [word for word in words if find_top_corpus(word) != name] == []
    assert len({word for words in PRINTED_KEYWORDS.values() for word in words}) == 156
