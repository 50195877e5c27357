"""Streaming gives the same output as converting in memory, even if the last cell changes a column's type."""

import numpy as np
import pytest

from wekabridge import convert, write_arff
from wekabridge.utils.errors import AmbiguityError, InputError

ROW_COUNT = 250


def build_column(make_cell, last_cell):
    return [make_cell(row) for row in range(ROW_COUNT - 1)] + [last_cell]


COLUMNS = {
    "numbers": build_column(lambda row: f"{row / 8}", "NA"),
    "late label": build_column(lambda row: "ab"[row % 2], "new"),
    "late word": build_column(lambda row: "1", "3+"),
    "late code": build_column(str, "007"),
    "late thousands": build_column(str, '"1,234.5"'),
    "late decimal comma": build_column(lambda row: f"{row + 1}.000", '"1,5"'),
    "late long text": build_column(lambda row: "ab"[row % 2], "x" * 60),
    "late day": build_column(lambda row: "01/02/2024", "13/02/2024"),
    "late time": build_column(lambda row: f"2024-01-{row % 28 + 1:02}", "2024-01-01 10:00:00.250"),
    "late value": build_column(lambda row: "", "x"),
    "lines": build_column(lambda row: f'"say ""{row}"",\nthen é\n\nend"', '"=1"'),
    "late quotes": build_column(lambda row: "a", "'b, c'"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", COLUMNS)
def test_streamed_output_equals_in_memory_output(tmp_path, use_small_batches, name):
    rows = "".join(f"{row},{cell},{'filler' * 5}\n" for row, cell in enumerate(COLUMNS[name]))
    (source := tmp_path / "in.csv").write_text(f"n,{name},filler\n{rows}", "utf-8")
    in_memory = convert(source, tmp_path / "in_memory.arff")
    use_small_batches()
    streamed = convert(source, tmp_path / "streamed.arff")
    assert (tmp_path / "streamed.arff").read_bytes() == (tmp_path / "in_memory.arff").read_bytes()
    assert (len(streamed), streamed.count_missing().tolist()) == (ROW_COUNT, in_memory.count_missing().tolist())
    assert streamed.column(name) == in_memory.column(name)


@pytest.mark.parametrize(
    ("last_line", "error_type", "parameter"),
    [
        ("1\n", InputError, None),
        ("x,4.o\n", AmbiguityError, "missing"),
        ('x,"1\n', AmbiguityError, "quote"),
        ("Total,5\n", AmbiguityError, "skip_rows"),
    ],
)
def test_error_in_last_batch_reports_line_and_writes_nothing(
    convert_text, raises, use_small_batches, tmp_path, last_line, error_type, parameter
):
    use_small_batches()
    with raises(error_type, parameter=parameter, line=902):
        convert_text("k,n\n" + "".join(f"label,{row}\n" for row in range(900)) + last_line)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.weka
@pytest.mark.parametrize("end", ["", "{0 1},{2}\n", "1,a % for WEKA's own loader\n"])
@pytest.mark.parametrize("suffix", [".csv", ".arff"])
def test_streamed_arff_equals_in_memory_arff(tmp_path, use_small_batches, end, suffix):
    source = tmp_path / "in.arff"
    write_arff(source, {"x": np.arange(400) % 3, "s": [f"text {row}" for row in range(400)]}, sparse=True)
    source.write_text(source.read_text() + "{0 5}\n" + end)
    convert(source, tmp_path / f"in_memory{suffix}")
    use_small_batches()
    convert(source, tmp_path / f"streamed{suffix}")
    assert (tmp_path / f"streamed{suffix}").read_text() == (tmp_path / f"in_memory{suffix}").read_text()
