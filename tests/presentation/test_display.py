from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import wekabridge as wb
from wekabridge.arff import as_table
from wekabridge.presentation import TableBlock
from wekabridge.reproduction import Reproduction

MARKUP = "<b>$1 & $2</i>"
PNG_SIGNATURE = b"\x89PNG"
FRAME = pl.DataFrame({f"x{MARKUP}": np.arange(20) / 4, "class": [MARKUP] * 10 + ["plain"] * 10})


def get_texts(result, tag):
    """Return the text of each `tag` element. The parser fails if `MARKUP` is not escaped."""
    root = ElementTree.fromstring(f"<root>{result._repr_html_()}</root>")
    assert all("mathjax_ignore" in child.get("class") for child in root)
    return ["".join(element.itertext()) for element in root.iter(tag)]


def test_table_block_escapes_every_part():
    table = TableBlock(None, MARKUP, [MARKUP, "count"], [[MARKUP, 0], [None, 0.5]], MARKUP, bold=[(1, 1)])
    texts = [get_texts(table, tag) for tag in ("caption", "th", "td", "b", "p")]
    assert texts == [[MARKUP], [MARKUP, "count"], [MARKUP, "0", "", "0.500"], ["0.500"], [MARKUP]]


def test_long_table_is_truncated_with_a_note():
    table = TableBlock(None, "", ["row"], [[row] for row in range(300)], bold=[(299, 0)])
    assert len(get_texts(table, "td")) == 200
    assert "200 of 300" in get_texts(table, "p")[0]


def test_table_shows_its_first_rows():
    assert get_texts(as_table(FRAME), "td")[:4] == ["0", MARKUP, "0.25", MARKUP]
    assert get_texts(as_table(np.array([[np.nan, 1234567.125]])), "td") == ["?", "1234567.125"]
    assert len(get_texts(as_table(sparse.eye_array(1000, format="csr")), "td")) == 10 * 20


def test_clustering_shows_tables_and_a_plot(tmp_path):
    scored = wb.cluster(FRAME, "2-3", seeds=2, engine="fast")
    assert {"chosen", MARKUP, f"x{MARKUP}"} <= set(get_texts(scored, "td"))
    assert scored.plot()._repr_png_().startswith(PNG_SIGNATURE)
    scored.plot(tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(PNG_SIGNATURE)


@pytest.mark.weka
def test_evaluation_and_model_show_tables_and_text():
    evaluated = wb.cross_validate(FRAME, "J48", folds=2, describe=True)
    assert {"accuracy", MARKUP, "recall"} <= set(get_texts(evaluated, "th"))
    assert get_texts(evaluated.compare(), "th") == ["data", "J48"]
    assert evaluated.plot()._repr_png_().startswith(PNG_SIGNATURE)
    model = wb.train(FRAME, "J48")
    assert get_texts(model, "pre") == get_texts(evaluated, "pre") == [str(model).strip("\n")]


def test_classification_shows_its_confusion_matrix():
    result = wb.classify("sample")
    assert get_texts(result, "th")[1 : len(result.classes) + 1] == result.classes


def test_reproduction_shows_its_findings_and_omissions():
    result = Reproduction(Path("report.html"), [MARKUP], {"r8": "absent"}, {"t1": TableBlock("t1", MARKUP, [], [])})
    omission, finding, _ = get_texts(result, "p")
    assert ("r8" in omission, finding, get_texts(result, "td")) == (True, MARKUP, ["t1", MARKUP])
