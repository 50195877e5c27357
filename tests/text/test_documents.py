import json
import math
import re
from dataclasses import asdict

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from wekabridge.datasets.loading import load_corpus
from wekabridge.text import SCHEMES, Documents, Vocabulary, Weighting, prepare
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError

PAPERS = ["new york times", "new york post", "los angeles times"]
LIFE = [
    "The game of life is a game of everlasting learning.",
    "The unexamined life is not worth living.",
    "Never stop learning.",
]


def test_weights_match_thesis_tables_3_1_and_3_2():
    documents = prepare(PAPERS, Weighting(stem=False, scheme="tfidf-log2"))
    assert documents.vocabulary == ["angeles", "los", "new", "post", "times", "york"]
    assert documents.counts.toarray().tolist() == [[0, 0, 1, 0, 1, 1], [0, 0, 1, 1, 0, 1], [1, 1, 0, 0, 1, 0]]
    published = [[0, 0, 0.584, 0, 0.584, 0.584], [0, 0, 0.584, 1.584, 0, 0.584], [1.584, 1.584, 0, 0, 0.584, 0]]
    np.testing.assert_allclose(documents.weights.toarray(), published, atol=0.001)


def test_weights_match_thesis_table_3_3():
    documents = prepare(LIFE, Weighting("none", scheme="relative-tfidf-plus-one"))
    _, vectors = documents.project(documents.query_terms("Life Learning"))
    published = [[0.140550715, 0.200786736, 0], [0.140550715, 0, 0.468502384]]
    np.testing.assert_allclose(vectors.T, published, atol=5e-5)


def test_weights_match_thesis_test_case_on_classic4(shared):
    documents = prepare(shared / "corpora/classic4.tar.xz")
    rows, vectors = documents.project(documents.query_terms("alveolar"))
    weights = {documents.ids[row]: vector[0] for row, vector in zip(rows, vectors, strict=True)}
    document_frequency = sum(bool(re.search(r"\balveolar\b", text, re.IGNORECASE)) for text in documents.texts)
    assert len(weights) == document_frequency
    assert weights["med.000069"] == pytest.approx(2 / 37 * math.log(7095 / document_frequency), rel=1e-14)
    keywords = documents.keywords()
    assert len(keywords) == 600
    columns = list(map(documents.vocabulary.index, keywords))
    assert documents.query_terms(" ".join(map(documents.find_query_word, columns))) == columns


def test_prepare_excludes_documents_without_terms(caplog):
    with caplog.at_level("INFO", "wekabridge"), pytest.warns(LeftOutWarning, match="2 documents"):
        documents = prepare(load_corpus(["cat cat dog", "the of", "dog fish", ""], labels=list("abca")))
    assert (documents.ids, documents.labels, documents.classes) == (["1", "3"], ["a", "c"], ["a", "c"])
    assert documents.weights.toarray().tolist() == [[2 / 3 * math.log(2), 0, 0], [0, 0, 1 / 2 * math.log(2)]]
    assert documents.weights.nnz == 2
    assert documents.counts.nnz == 4
    assert caplog.messages == ["texts: 2 documents in 2 classes (a 1, c 1)."]


def test_prepare_rejects_corpus_without_terms(raises):
    with raises(InputError, parameter="corpus"):
        prepare(["the", "!"])


def test_equal_relative_frequencies_give_identical_weights():
    documents = prepare(["cat dog dog " * repeat_count for repeat_count in range(1, 60)] + ["fish"] * 7)
    assert len(set(documents.project(documents.query_terms("cat"))[1].ravel())) == 1


def test_keywords_are_alphabetic_terms_ranked_by_tfidf():
    documents = prepare(["pear pear pear apple x pr8 everywhere2 tree", "zebra apple 42 owned tree", "mango tree"])
    assert documents.keywords() == ["pear", "mango", "zebra", "appl"]
    assert documents.keywords(2) == ["pear", "mango"]


def test_query_terms_are_stemmed_and_deduplicated():
    documents = prepare(["university cats tree", "dogs tree"])
    terms = [documents.vocabulary[column] for column in documents.query_terms("Dogs, dog univers universities CAT")]
    assert terms == ["dog", "univers", "cat"]


@pytest.mark.parametrize(
    ("query", "keyword"),
    [("cat zebra", "'zebra'"), ("own", "stop word"), ("trees", "every document"), ("?", r"'\?'")],
)
def test_query_terms_rejects_invalid_query(raises, query, keyword):
    with raises(ParameterError, keyword, parameter="query"):
        prepare(["cat owned tree", "dog tree"]).query_terms(query)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_new_text_has_same_weights_as_identical_document(scheme):
    documents = prepare("sample", Weighting(scheme=scheme))
    assert (documents.fitted_vocabulary.transform_texts([documents.texts[7]]) != documents.weights[7]).nnz == 0
    assert documents.fitted_vocabulary.transform_texts([""]).shape == (1, len(documents.vocabulary))


def test_unknown_words_count_towards_text_length():
    assert prepare(["cat", "dog"]).fitted_vocabulary.transform_texts(["the cat zebra"]).toarray().tolist() == [
        [math.log(2) / 2, 0]
    ]


def test_vocabulary_fits_idf_only_to_training_rows():
    counts = csr_matrix([[1, 1, 0], [0, 2, 0], [1, 1, 2], [0, 0, 0]])
    vocabulary = Vocabulary.from_counts(counts[:2], "abc", Weighting(scheme="relative-tfidf-plus-one"))
    weights = vocabulary.transform_counts(counts, "abc")
    assert vocabulary.terms == ["a", "b"]
    np.testing.assert_allclose(weights[2:].toarray(), [[(1 + math.log(2)) / 4, 1 / 4], [0, 0]])


def test_save_and_load_round_trip(tmp_path, raises):
    documents = prepare(load_corpus(["été cat", "", "dog"], labels=["é", "b", "\n?"]), Weighting(("x",), False, "tf"))
    documents.save(tmp_path / "documents.npz")
    loaded = Documents.load(tmp_path / "documents.npz")
    for name in ("name", "ids", "labels", "parts", "left_out", "vocabulary", "weighting", "fingerprint"):
        assert getattr(loaded, name) == getattr(documents, name)
    assert loaded.texts is None
    assert (loaded.weights != documents.weights).nnz == 0
    (tmp_path / "truncated.npz").write_bytes((tmp_path / "documents.npz").read_bytes()[:200])
    with raises(InputError, "truncated.npz"):
        Documents.load(tmp_path / "truncated.npz")


def test_fingerprint_depends_on_texts_labels_and_ids():
    corpora = [
        load_corpus(["cat", "dog"]),
        load_corpus(["catd", "og"]),
        load_corpus(["cat", "dog"], labels=list("ab")),
        load_corpus(["cat", "dog"], ids=list("ab")),
    ]
    assert len({prepare(corpus).fingerprint for corpus in corpora}) == 4


def test_weighting_round_trips_through_json_and_rejects_unknown_names(raises):
    weighting = Weighting(["The", "a", "the"], scheme="TFIDF")
    assert Weighting(**json.loads(json.dumps(asdict(weighting)))) == weighting == Weighting(("a", "the"), True, "tfidf")
    for parameter, value in (("scheme", "bm99"), ("stop_words", "klingon")):
        with raises(ParameterError, value, parameter=parameter):
            Weighting(**{parameter: value})


def test_random_queries_on_sample_match_enough_documents():
    documents, rng = prepare("sample"), np.random.default_rng(0)
    assert (len(documents), len(documents.classes)) == (120, 4)
    queries = (" ".join(rng.choice(documents.keywords(), 3, replace=False)) for _ in range(50))
    assert 20 <= np.median([len(documents.project(documents.query_terms(query))[0]) for query in queries]) <= 60


def test_find_query_word_resolves_to_its_column():
    documents = prepare(["experimental", "experiment", "university", "univ"])
    assert documents.project(documents.query_terms("experiment"))[0].tolist() == [1]
    query_words = [documents.find_query_word(column) for column in range(4)]
    assert query_words == ["experi", "experimental", "univ", "univers"]
    assert documents.query_terms(" ".join(query_words)) == [0, 1, 2, 3]
