import csv

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wekabridge import convert
from wekabridge.tables import write_table
from wekabridge.utils import csv_cells

pytestmark = pytest.mark.filterwarnings("error")

CELL_TEXTS = st.sampled_from(["=1+1", "NA", "?", "'=x", "'a'", "-"]) | st.text(
    "a=-'\",;\t\n\r 1\\é", min_size=1, max_size=5
)


def test_space_delimited_output_marks_missing_values(read_frame, tmp_path):
    (source := tmp_path / "in.arff").write_text("@relation r\n@attribute a real\n@attribute b real\n@data\n?,1\n2,3\n")
    convert(source, tmp_path / "out.csv", delimiter="space")
    assert read_frame(tmp_path / "out.csv", delimiter="space").rows() == [(None, "1"), ("2", "3")]


def test_formulas_are_escaped_unless_bare(tmp_path):
    texts = ["=1+1", "-great", "+A1", "@cmd", " =1", "'=x", "-1", "+", "it's"]
    for bare, expected in {True: texts, False: ["'" + text for text in texts[:6]] + texts[6:]}.items():
        convert({"=name": texts}, tmp_path / "out.csv", bare=bare)
        with (tmp_path / "out.csv").open() as file:
            assert [row[0] for row in csv.reader(file)] == ["=name" if bare else "'=name", *expected]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.none() | CELL_TEXTS, st.none() | CELL_TEXTS), min_size=1, max_size=4))
def test_csv_writers_agree_and_round_trip(read_frame, tmp_path, rows):
    frame = pl.DataFrame(rows, {"a": pl.String, "b": pl.String}, orient="row")
    write_table(tmp_path / "frame.csv", frame)
    convert(frame, tmp_path / "table.csv", string="1-2")
    assert (tmp_path / "frame.csv").read_bytes() == (tmp_path / "table.csv").read_bytes()
    assert read_frame(tmp_path / "frame.csv", header_row=1, skip_rows="none").rows() == rows
    if all(map(any, rows)):
        assert (tmp_path / "frame.csv").read_bytes() == csv_cells.format_csv([("a", "b"), *rows]).encode()
