import json

import pytest

import wekabridge as wb
from wekabridge.report import DotChart, FigureBlock, Section, Series, TableBlock, write_page


def write_value_page(directory, value, finding="Finding"):
    chart = DotChart("Value", [""], [Series("a", [value])])
    blocks = [TableBlock("value", "Value", ["Value"], [[value]]), FigureBlock("value", "Value", [chart])]
    write_page(directory, "Title", finding, [Section("Values", [], blocks)], figures=True)


def read_backups(directory):
    return {path.name.split("-", 1)[1]: path.read_bytes() for path in directory.glob("backup/*")}


@pytest.mark.slow
def test_resume_keeps_edits_and_restores_deleted_files(tmp_path):
    wb.run("sample", queries=1, seeds=1, engine="fast", out=tmp_path)
    paths = [tmp_path / name for name in ("tables/purity.tex", "report.html", "summary.csv")]
    for path in paths:
        path.write_text("edited")
    (tmp_path / "tables/purity.md").unlink()
    for _ in range(2):
        wb.run(out=tmp_path)
    assert [path.read_text() for path in paths] == ["edited"] * 3
    assert (tmp_path / "tables/purity.md").exists()


@pytest.mark.slow
def test_edited_export_is_backed_up_only_when_its_source_changes(tmp_path):
    write_value_page(tmp_path, 0.25)
    paths = [tmp_path / "tables/value.tex", tmp_path / "figures/value.pdf"]
    for path in paths:
        path.write_text("edited")
    write_value_page(tmp_path, 0.25, "Another finding")
    assert [path.read_text() for path in paths] == ["edited"] * 2
    assert not read_backups(tmp_path)
    write_value_page(tmp_path, 0.75)
    assert "0.750" in paths[0].read_text()
    assert read_backups(tmp_path) == {"value.tex": b"edited", "value.pdf": b"edited"}


def test_index_without_hashes_preserves_edits(tmp_path):
    write_value_page(tmp_path, 0.25)
    (tmp_path / ".report.json").write_text(json.dumps({"page": "0", "exports": ["tables/value.tex", "../outside"]}))
    (tmp_path / "tables/value.tex").write_text("edited")
    write_value_page(tmp_path, 0.25)
    assert read_backups(tmp_path)["value.tex"] == b"edited"
    assert "value.md" not in read_backups(tmp_path)
