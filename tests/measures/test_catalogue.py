import json
import pickle
from copy import deepcopy

import numpy as np
import pytest

from wekabridge import Measure, ParameterError, pairwise
from wekabridge.measures import MEASURES, get_measure, get_measures, measure_from_json

X = np.random.default_rng(0).random((6, 3))


def get_labels(*arguments, **parameters):
    return [measure.label for measure in get_measures(*arguments, **parameters)]


def test_get_measures_parses_names_and_parameters():
    assert get_labels("SMTP, cosine dice,smtp:lambda=1,smtp:lambda=.5,") == [
        "smtp",
        "cosine",
        "dice",
        "smtp:lambda=0.5",
    ]
    assert get_labels("smtp:sigma=2,lambda=0,kl:smoothing=1e-5") == ["smtp:lambda=0:sigma=2", "kl:smoothing=1e-05"]
    assert get_labels("smtp,cosine,smtp:lambda=2", smtp_lambda=0.5) == ["smtp:lambda=0.5", "cosine", "smtp:lambda=2"]
    assert get_measure("pairwise-adaptive:top-k=3") == get_measure("pairwise-adaptive", top_k=np.int64(3))
    assert (pairwise(X, measure="smtp:lambda=0.5") == pairwise(X, measure="smtp", smtp_lambda=0.5)).all()


@pytest.mark.parametrize(
    ("measures", "parameters", "parameter", "keyword"),
    [
        ("cosine,ts", {"sigma": 1}, "sigma", "smtp.*cosine, ts"),
        ("smtp", {"lamda": 1}, "lamda", "smtp_lambda"),
        ("smtp:lambda=2", {"smtp_lambda": 1}, "smtp_lambda", "smtp:lambda=2"),
        ("smtp:lamda=2", {}, "measure", "'lamda'.*lambda, sigma"),
        ("smtp:lambda=1:lambda=2", {}, "measure", "twice"),
        ("smtp:lambda", {}, "smtp_lambda", "''"),
        ("smtp:lambda=nan", {}, "smtp_lambda", "'nan'"),
        ("cosine:top-k=2", {}, "measure", "'top-k'"),
        ("pairwise-adaptive:top-k=1.5", {}, "top_k", "'1.5'"),
        (" , ", {}, "measures", None),
    ],
)
def test_get_measures_rejects_invalid_parameters(raises, measures, parameters, parameter, keyword):
    with raises(ParameterError, keyword, parameter=parameter):
        get_measures(measures, **parameters)


@pytest.mark.parametrize("text", [*MEASURES, "smtp:lambda=0.25:sigma=3", "pairwise-adaptive:top-k=2"])
def test_json_and_pickle_preserve_fitted_state(text):
    assert get_measure(text).text == text
    measure = get_measure(text).fitted(X * 5)
    for restored in (measure_from_json(json.loads(json.dumps(measure.to_json()))), pickle.loads(pickle.dumps(measure))):
        assert (restored, restored.label) == (measure, text)
        assert (pairwise(X, measure=restored.ensure_fitted(X)) == pairwise(X, measure=measure)).all()


def test_fitted_measure_differs_from_unfitted_measure():
    fitted = get_measure("smtp").fitted(X * 5)
    assert (pairwise(X, measure=fitted) != pairwise(X, measure="smtp")).any()
    assert get_labels(["smtp", fitted, fitted]) == ["smtp", "smtp:fitted-2"]
    assert fitted.text is None
    assert get_measure(fitted, smtp_lambda=2).learnt is fitted.learnt
    assert get_measure(fitted, sigma=2).learnt is None


def test_measure_from_json_reads_format_1_records(raises):
    record = {"name": "smtp", "is_similarity": True, "is_built_in": True}
    assert measure_from_json(record | {"parameters": {"smtp_lambda": 0.5, "sigma": None}}).label == "smtp:lambda=0.5"
    placeholder = measure_from_json(record | {"is_built_in": False, "parameters": {}})
    with raises(ParameterError, parameter="measures"):
        pairwise(X, measure=placeholder)


def test_pickle_preserves_user_function():
    measure = Measure("dot", np.inner, is_similarity=True, scale_free=True)
    assert pickle.loads(pickle.dumps(measure)) == deepcopy(measure) == measure
