import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import wekabridge as wb
from wekabridge.estimators import MeasureTransformer, TermVectorizer, TermWeighter
from wekabridge.text import prepare


def test_term_vectorizer_applies_training_terms_and_idf():
    vectorizer = TermVectorizer("tfidf").fit(["Stars shine", "the star", "soup", ""])
    assert vectorizer.get_feature_names_out().tolist() == ["shine", "soup", "star"]
    vectors = vectorizer.transform(["star stars soup comet", "comet"]).toarray()
    assert vectors == pytest.approx(np.array([[0, np.log(3), 2 * np.log(1.5)], [0, 0, 0]]))


def test_term_vectorizer_and_term_weighter_match_prepare():
    corpus = wb.load_corpus("sample")
    expected = prepare(corpus).weights.toarray()
    for steps in ([TermVectorizer()], [TermVectorizer("tf"), TermWeighter()]):
        assert np.array_equal(make_pipeline(*steps).fit_transform([*corpus.texts, ""]).toarray()[:-1], expected)


@pytest.mark.parametrize("texts", ["one text", pl.DataFrame({"text": ["a star"]}), ["a star", None], ["the", ""]])
def test_term_vectorizer_rejects_invalid_texts(raises, texts):
    with raises(wb.InputError, parameter="X"):
        TermVectorizer().fit(texts)


def test_measure_transformer_fits_only_training_rows():
    train, test = np.split(np.random.default_rng(0).poisson(1.0, (30, 8)).astype(float), [20])
    labels = np.arange(20) % 3
    distances = MeasureTransformer("smtp", as_distance=True)
    model = make_pipeline(distances, KNeighborsClassifier(1, metric="precomputed")).fit(train, labels)
    similarities = wb.pairwise(test, train, "smtp")
    assert distances.transform(test[:2]) == pytest.approx(1 - similarities[:2], abs=1e-12)
    assert np.array_equal(model.predict(test), labels[similarities.argmax(axis=1)])


def test_import_without_scikit_learn_shows_install_command():
    program = "import sys; sys.modules['sklearn'] = None; import wekabridge.estimators"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install scikit-learn" in result.stderr.splitlines()[-1]
