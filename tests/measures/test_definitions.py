import wekabridge as wb
from wekabridge.measures import MEASURES, catalogue, definitions

DEFINITION = """
import numpy as np

from wekabridge.measures.measure import Measure
from wekabridge.measures.parameters import Parameter

def _minkowski(X, Y, power):
    return (np.abs(X[:, None] - Y[None]) ** power).sum(axis=2) ** (1 / power)

_POWER = Parameter("power", 3.0, "The exponent.", spelling="p", is_valid=lambda power: power >= 1, must_be="1 or more")
MINKOWSKI = Measure("minkowski", _minkowski, is_similarity=False, takes=(_POWER,))
"""


def test_measure_in_new_module_is_listed_validated_and_run(tmp_path, monkeypatch, cli, raises):
    (tmp_path / "minkowski.py").write_text(DEFINITION)
    monkeypatch.setattr(definitions, "__path__", [*definitions.__path__, str(tmp_path)])
    monkeypatch.setitem(MEASURES, "minkowski", catalogue.find_definitions()["minkowski"])

    assert "minkowski:p=VALUE  The exponent." in cli("similar", "--list-measures").stdout
    with raises(wb.ParameterError, "p of minkowski must be 1 or more", parameter="power"):
        wb.pairwise([[1]], measure="minkowski:p=0")

    measures = ["minkowski", "minkowski:p=1", "manhattan"]
    wb.run("sample", out=tmp_path / "out", measures=measures, queries=2, seeds=2, engine="fast")
    runs = wb.Results(tmp_path / "out").runs
    assert runs.filter(measure="minkowski:p=1")["nmi"].equals(runs.filter(measure="manhattan")["nmi"])
    assert ",".join(measures) in (tmp_path / "out/report.html").read_text("utf-8")
