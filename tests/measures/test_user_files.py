import numpy as np
import pytest
from scipy.spatial.distance import cdist

from wekabridge import AmbiguityError, InputError, ParameterError, pairwise
from wekabridge.measures import get_measure, get_measures, measure_from_json

X = np.random.default_rng(0).random((30, 7))
MODULE_SOURCE = """
from pathlib import Path
import numpy as np
import wekabridge as wb

Path(__file__).with_name("executed").touch()

def minkowski(X, Y, p=2):
    return (np.abs(X[:, None] - Y[None]) ** p).sum(axis=2) ** (1 / p)

def lengths(X, Y):
    return X.sum(axis=1)[:, None] + Y.sum(axis=1)

declared = wb.Measure("declared", lengths, is_similarity=True)
"""


@pytest.fixture
def measure_file(tmp_path, monkeypatch):
    (tmp_path / "my measures").mkdir()
    (tmp_path / "my measures/mine.py").write_text(MODULE_SOURCE)
    monkeypatch.chdir(tmp_path)
    return "my measures/mine.py"


def test_measures_with_parameters_are_loaded_from_file(measure_file):
    measures = get_measures(
        f"cosine,{measure_file}:minkowski,{measure_file}:minkowski:p=1,{measure_file}:declared,{measure_file}:minkowski"
    )
    assert [measure.label for measure in measures] == [
        "cosine",
        "mine.py:minkowski",
        "mine.py:minkowski:p=1",
        "mine.py:declared",
    ]
    assert [measure.is_similarity for measure in measures] == [True, False, False, True]
    np.testing.assert_allclose(pairwise(X, measure=get_measure(measures[2].text)), cdist(X, X, "cityblock"))


@pytest.mark.parametrize(
    ("text", "error_type", "keyword"),
    [
        ("{}:minkovski", ParameterError, "minkowski, lengths, declared"),
        ("{}", ParameterError, "mine.py:NAME"),
        ("{}:lengths", AmbiguityError, r"lengths = wekabridge.Measure\("),
        ("{}:minkowski:q=1", ParameterError, r"'q'.* p\."),
        ("missing.py:f", InputError, "missing.py"),
    ],
)
def test_invalid_file_reference_is_rejected(raises, measure_file, text, error_type, keyword):
    with raises(error_type, keyword):
        get_measure(text.format(measure_file))


def test_measure_from_json_executes_file_only_with_run_files(raises, measure_file, tmp_path):
    record, marker_file = get_measure(f"{measure_file}:minkowski:p=1").to_json(), tmp_path / "my measures/executed"
    marker_file.unlink()
    placeholder = measure_from_json(record)
    assert (placeholder.label, placeholder.to_json()) == ("mine.py:minkowski:p=1", record)
    with raises(ParameterError, parameter="measures"):
        pairwise(X, measure=placeholder)
    assert not marker_file.exists()
    np.testing.assert_allclose(pairwise(X, measure=measure_from_json(record, True)), cdist(X, X, "cityblock"))
