"""The schemes binary, log-tfidf and bm25, wherever a scheme is accepted."""

import json
from math import log

import numpy as np
import pytest

import wekabridge as wb
from wekabridge.estimators import TermVectorizer, TermWeighter
from wekabridge.experiment.selection import Selection
from wekabridge.measures import get_measure
from wekabridge.text import SCHEMES, Vocabulary

TEXTS = ["cat cat cat dog", "dog fish", "dog dog bird bird bird bird"]  # D = 3, and the mean length is 4.
NEW_TEXT = "cat cat dog zebra zebra zebra zebra zebra"
# The weights of bird, cat, dog and fish in TEXTS[1] and NEW_TEXT, whose lengths are 2 and 8.
EXPECTED_WEIGHTS = {
    "binary": [[0, 0, 1, 1], [0, 1, 1, 0]],
    "log-tfidf": [[0, 0, 0, log(3)], [0, (1 + log(2)) * log(3), 0, 0]],
    "bm25": [
        [0, 0, 2.2 / 1.75 * log(8 / 7), 2.2 / 1.75 * log(8 / 3)],
        [0, 4.4 / 4.1 * log(8 / 3), 2.2 / 3.1 * log(8 / 7), 0],
    ],
}


@pytest.mark.parametrize("scheme", EXPECTED_WEIGHTS)
def test_weights_match_formula_and_use_training_statistics(scheme, tmp_path):
    expected, texts = pytest.approx(np.array(EXPECTED_WEIGHTS[scheme])), [TEXTS[1], NEW_TEXT]
    documents = wb.prepare(TEXTS, scheme)
    vocabulary = Vocabulary.from_json(json.loads(json.dumps(documents.fitted_vocabulary.to_json())))
    assert vocabulary.transform_texts(texts).toarray() == expected
    assert (vocabulary.transform_texts(TEXTS) != documents.weights).nnz == 0
    assert TermVectorizer(scheme).fit([*TEXTS, ""]).transform(texts).toarray() == expected
    weighter = TermWeighter(scheme).fit([[0, 3, 1, 0, 0], [0, 0, 1, 1, 0], [4, 0, 2, 0, 0], [0] * 5])
    assert weighter.transform([[0, 0, 1, 1, 0], [0, 2, 1, 0, 5]]).toarray()[:, :4] == expected
    wb.export(TEXTS, tmp_path / "train.arff", form="vectors", weighting=scheme)
    wb.export(texts, out=tmp_path / "new.arff", like=tmp_path / "train.arff")
    assert wb.read_arff(tmp_path / "new.arff").matrix.toarray() == expected


@pytest.mark.parametrize("scheme", SCHEMES)
def test_query_matrix_groups_only_rows_with_proportional_weights(scheme):
    texts = ["cat dog dog", "cat cat dog dog dog dog", "cat dog dog fish fish fish fish", "cat", "cat cat", "bird"]
    documents = wb.prepare(texts, scheme)
    selection = Selection.from_terms(documents, documents.query_terms("cat dog"), 0)
    matrix = np.vstack(list(selection.compute_matrix(get_measure("cosine")).iter_blocks()))
    assert matrix == pytest.approx(wb.pairwise(selection.get_vectors(), measure="cosine"), abs=1e-12)


@pytest.mark.weka
def test_bm25_model_rejects_vectors_with_another_mean_length(tmp_path):
    for name, texts in {"train": TEXTS, "longer": [f"{text} dog" for text in TEXTS]}.items():
        wb.export(
            wb.load_corpus(texts, labels=list("aab")), tmp_path / f"{name}.arff", form="vectors", weighting="bm25"
        )
    model = wb.train(tmp_path / "train.arff", "IBk")
    assert wb.predict(model, TEXTS)["predicted"].to_list() == list("aab")
    with pytest.raises(wb.InputError, match="weighting or idf"):
        wb.predict(model, tmp_path / "longer.arff")
