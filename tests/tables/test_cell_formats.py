import zipfile
from datetime import time, timedelta

import openpyxl
import pytest

pytestmark = pytest.mark.filterwarnings("error")


def test_applies_xlsx_cell_formats(read_columns, read_frame, tmp_path):
    cells = {
        "02134": (2134, "00000"),
        "012-34-5678": (12345678, "000\\-00\\-0000"),
        "ID-007": (7, '"ID-"000'),
        "09:30": (time(9, 30), "hh:mm"),
        "9:30:05": (time(9, 30, 5), "h:mm"),
        "1:05 PM": (time(13, 5), "h:mm AM/PM"),
        "36:15": (timedelta(hours=36, minutes=15), "[h]:mm"),
        "1234.5678": (1234.5678, "#,##0.00"),
    }
    workbook = openpyxl.Workbook()
    for column, (value, pattern) in enumerate(cells.values(), 3):
        workbook.active.cell(2, column, f"name {'x' * column}")
        workbook.active.cell(3, column, value).number_format = pattern
    workbook.save(tmp_path / "in.xlsx")
    assert read_frame(tmp_path / "in.xlsx").rows() == [tuple(cells)]
    assert read_columns(tmp_path / "in.xlsx")["name xxx"] == ["02134"]


def test_applies_ods_cell_formats(read_frame, tmp_path):
    def format_cell(kind, value, text):
        return f'<table:table-cell office:value-type="{kind}" {value}><text:p>{text}</text:p></table:table-cell>'

    namespaces = (
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"' for prefix in ("office", "table", "text")
    )
    rows = [format_cell("string", "", "zip") + format_cell("string", "", "at")]
    rows += [
        format_cell("float", 'office:value="2134"', "02134")
        + format_cell("time", 'office:time-value="PT09H30M00S"', "09:30")
    ]
    body = "".join(f"<table:table-row><table:table-cell/>{row}</table:table-row>" for row in ["", *rows])
    with zipfile.ZipFile(tmp_path / "in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(namespaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table></office:spreadsheet></office:body>'
            "</office:document-content>",
        )
    assert read_frame(tmp_path / "in.ods").rows() == [("02134", "09:30")]
