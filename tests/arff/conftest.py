import numpy as np
import pytest

from wekabridge.arff import Table, cell_parsing, formatting


def _strip_date_format(attribute):
    return attribute._replace(date_format="", children=tuple(map(_strip_date_format, attribute.children)))


def _get_contents(table):
    columns = [
        [None if np.isnan(number) else number for number in table.select(attribute.name).to_numpy()[:, 0]]
        if attribute.kind == "date"
        else [_get_contents(value) if isinstance(value, Table) else value for value in table.column(attribute.name)]
        for attribute in table.attributes
    ]
    return list(map(_strip_date_format, table.attributes)), columns, table.weights.tolist()


@pytest.fixture(scope="session")
def get_contents():
    """Return a table's attributes, values and weights in a form that supports ==."""
    return _get_contents


@pytest.fixture
def path(tmp_path):
    return tmp_path / "output.arff"


@pytest.fixture
def create_arff_file(tmp_path):
    def create_file(text, encoding="utf-8"):
        input_path = tmp_path / "input.arff"
        input_path.write_bytes(text.encode(encoding))
        return input_path

    return create_file


@pytest.fixture(params=["python", "polars"])
def backend(request, monkeypatch):
    """Run a test with each implementation of parsing and formatting."""
    if request.param == "polars":
        monkeypatch.setattr(formatting, "_MIN_POLARS_CELL_COUNT", 0)
        monkeypatch.setattr(cell_parsing, "_MIN_POLARS_TEXT_LENGTH", 0)


@pytest.fixture
def no_java(monkeypatch, tmp_path):
    """Make a fallback to WEKA's loader fail."""
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "missing"))
