import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from wekabridge import ParameterError, WekabridgeError, load_corpus, pairwise, similar
from wekabridge.measures import MEASURES
from wekabridge.text import prepare

TEXTS = {"a": "apple pear", "b": "apple\n pear", "c": "apple apple plum", "d": "oak elm " * 30, "e": "pear oak"}
CORPUS = load_corpus(list(TEXTS.values()), ids=list(TEXTS))


@pytest.fixture(scope="module")
def documents():
    return prepare("sample")


@pytest.mark.parametrize("name", MEASURES)
def test_ranking_matches_pairwise(documents, name):
    values = pairwise(documents.weights, measure=name)[7]
    order = [row for row in np.argsort(-values if MEASURES[name].is_similarity else values, kind="stable") if row != 7]
    result = similar(documents, documents.ids[7], measure=name, top=5)
    assert result["id"].to_list() == [documents.ids[row] for row in order[:5]]
    assert result["value"].to_list() == values[order[:5]].tolist()


def test_neighbours_include_duplicate_but_not_target():
    assert similar(CORPUS, "b", top=1).row(0) == ("b", 1, "a", None, 1.0, "apple pear")
    assert similar(CORPUS, "a", top=99)["id"].sort().to_list() == list("bcde")
    assert similar(CORPUS, all_documents=True, top=2).equals(similar(CORPUS, list(TEXTS), top=2))


def test_text_is_preprocessed_like_documents():
    result = similar(CORPUS, text="The ELMS and oaks!", measure="ts-ss", top=1).row(0, named=True)
    assert (result["id"], result["value"]) == ("d", 0)
    assert len(result["snippet"]) <= 80


def test_query_selects_its_terms_and_documents():
    assert similar(CORPUS, "a", query="apples").select("id", "value").rows() == [("b", 1), ("c", 1)]
    assert similar(CORPUS, text="apple apple oak", query="apple", measure="ts-ss").row(0)[2:5] == ("c", None, 0)
    assert similar(CORPUS, "c", query="plum").is_empty()


@pytest.mark.parametrize(
    ("options", "parameter", "keyword"),
    [
        ({"to": "z"}, "to", "'z'.*'a', 'b'"),
        ({"to": "d", "query": "apple"}, "to", "'d'.*'apple'"),
        ({"text": "zebra"}, "text", None),
        ({"to": "a", "text": "apple"}, "to", "all_documents"),
        ({}, "to", "all_documents"),
        ({"to": "a", "top": 0}, "top", None),
    ],
)
def test_similar_rejects_invalid_parameters(raises, options, parameter, keyword):
    with raises(ParameterError, keyword, parameter=parameter):
        similar(CORPUS, **options)


def test_similar_command_matches_python_function(cli):
    options = "--text", "a comet in orbit", "--top", 3, "--measure", "smtp", "--sigma", 0.5
    expected = similar("sample", text="a comet in orbit", top=3, measure="smtp", sigma=0.5).to_dicts()
    assert json.loads(cli("similar", "sample", *options, "--json").stdout) == [
        {"measure": "smtp:sigma=0.5"} | row for row in expected
    ]
    assert expected[0]["snippet"] in cli("similar", "sample", *options).stdout
    assert cli("similar", "sample", "--to", "nothing", fails=True).error.parameter == "to"


def test_similar_rejects_parameter_of_another_measure(cli, raises):
    with raises(ParameterError, parameter="top_k"):
        similar(CORPUS, "a", top_k=3)
    assert "--top-k" in cli("similar", "sample", "--to", 1, "--top-k", 3, fails=True).stderr


def test_single_target_search_matches_all_documents_search(documents):
    separate_results = pl.concat(similar(documents, target, top=200) for target in documents.ids[:30])
    assert_frame_equal(
        separate_results,
        similar(documents, all_documents=True, top=200).head(separate_results.height),
        rel_tol=2e-11,
        abs_tol=0,
    )


def test_weighting_is_applied_to_prepared_documents():
    assert similar(prepare(CORPUS), "c", weighting="tf").equals(similar(CORPUS, "c", weighting="tf"))


def test_similar_rejects_invalid_jobs():
    with pytest.raises(WekabridgeError, match="jobs"):
        similar(["a red planet", "a red loaf"], "1", jobs=-7)
