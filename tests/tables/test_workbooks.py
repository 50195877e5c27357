import zipfile
from datetime import datetime

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from wekabridge import convert
from wekabridge.tables import workbooks, write_table
from wekabridge.tables.workbooks import read_workbook
from wekabridge.utils.errors import InputError, LeftOutWarning, ParameterError, ResourceError

DAYS = ["0001-01-01", "1850-05-06", "1899-12-30", "1899-12-31", "1900-01-01", "1900-02-28", "1900-03-01", "1904-01-01"]


def read_serials(path, serials, number_format, date_1904=False):
    with xlsxwriter.Workbook(path, {"date_1904": date_1904}) as workbook:
        workbook.add_worksheet().write_column(0, 0, serials, workbook.add_format({"num_format": number_format}))
    return read_workbook(path.read_bytes(), None).cells.to_list()


def test_round_trip_preserves_text_and_precision(read_frame, raises, tmp_path):
    path, texts, numbers = tmp_path / "t.xlsx", ["=1+1", "007", "<r>&</r>"], [0.1 + 0.2, 1.234e-12, 1e22]
    write_table(path, pl.DataFrame({"=s": texts, "x": numbers, "d": [datetime(2024, 3, 1, 9, 30)] * 3}))
    assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    frame = read_frame(path)
    assert frame["=s"].to_list() == texts
    assert frame["x"].cast(float).to_list() == numbers
    assert frame["d"][0] == "2024-03-01 09:30:00"
    with raises(ResourceError, "32,767"):
        write_table(path, pl.DataFrame({"s": ["x" * 40_000]}))


@pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
def test_title_and_empty_sheet_log_nothing(read_frame, tmp_path, caplog):
    workbook = openpyxl.Workbook()
    for row in (["Title"], ["a", "b", "c"], ["x", "y", "z"]):
        workbook.active.append(row)
    workbook.create_sheet("Spare")
    workbook.save(tmp_path / "t.xlsx")
    assert read_frame(tmp_path / "t.xlsx").rows() == [("x", "y", "z")]
    assert not caplog.records


@pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")
def test_selects_sheet(read_frame, get_answers, tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    workbook.active.append(["Read me"])
    for name in ("One", "Two"):
        sheet = workbook.create_sheet(name)
        for row in ([], ["Title"], ["a", "b"], [name, 1]):
            sheet.append(row)
        workbook.save(path)
        assert read_frame(path, sheet=name.lower(), header_row=3).rows() == [(name, "1")]
        if name == "One":
            assert read_frame(path).rows() == [("One", "1")]
    assert ("sheet", "Two") in get_answers(path)


def test_oversized_workbook_is_rejected(read_frame, raises, tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_SIZE", 10)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("sheet", "x" * 11)
    with raises(ResourceError, "GiB"):
        read_frame(tmp_path / "t.xlsx")


@pytest.mark.parametrize("time", ["", " 00:00:00", " 10:30:00", " 23:59:59.999"])
def test_dates_round_trip(tmp_path, time):
    values = [day + time for day in [*DAYS, "1950-06-01", "9999-12-31"]]
    (tmp_path / "in.csv").write_text("\n".join(["born", *values]))
    convert(tmp_path / "in.csv", tmp_path / "t.xlsx")
    convert(tmp_path / "t.xlsx", tmp_path / "out.csv")
    actual = (tmp_path / "out.csv").read_text().split()[1:]
    assert list(map(datetime.fromisoformat, actual)) == list(map(datetime.fromisoformat, values))


@pytest.mark.parametrize(
    ("date_1904", "serials", "number_format", "expected"),
    [
        (False, [59, 61], "yyyy-mm-dd", ["1900-02-28 00:00:00", "1900-03-01 00:00:00"]),
        (False, [1462.5], "yyyy-mm-dd hh:mm", ["1904-01-01 12:00:00"]),
        (False, [-1, 60], "[h]:mm", ["-24:00", "1440:00"]),
        (True, [-1, 0, 60], "yyyy-mm-dd", ["1903-12-31 00:00:00", "1904-01-01 00:00:00", "1904-03-01 00:00:00"]),
        (True, [0, 0.5], "hh:mm", ["00:00", "12:00"]),
    ],
)
def test_serials_follow_date_system_and_format(tmp_path, date_1904, serials, number_format, expected):
    assert read_serials(tmp_path / "t.xlsx", serials, number_format, date_1904) == expected


@pytest.mark.parametrize("serial", [-400, -1, 60, 60.5])
def test_ambiguous_serial_is_rejected(raises, tmp_path, serial):
    with raises(InputError, line=2):
        read_serials(tmp_path / "t.xlsx", [100, serial], "yyyy-mm-dd")


def test_workbook_with_several_sheets_is_not_overwritten(raises, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.create_sheet("Notes")
    workbook.save(tmp_path / "book.xlsx")
    with raises(ParameterError, "'Notes'"):
        convert({"x": [1]}, tmp_path / "book.xlsx")
    assert openpyxl.load_workbook(tmp_path / "book.xlsx").sheetnames == ["Sheet", "Notes"]


def test_formula_without_result_warns(read_columns, tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["a", "b"], [1, "=A2+1"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "in.xlsx")
    with pytest.warns(LeftOutWarning, match="formulas"):
        assert read_columns(tmp_path / "in.xlsx")["b"] == [None]
