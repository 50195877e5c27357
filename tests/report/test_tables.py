import csv
import io
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from wekabridge.presentation.tables import to_csv, to_latex, to_text
from wekabridge.report import (
    TableBlock,
    to_markdown,
)


def test_csv_keeps_precision_and_escapes_formulas():
    table = TableBlock("t", "T", ["=a", "b"], [["=1+1", -0.123456789], [" @x", 1], ["-a", 1.0], ["a,\n=b", None]])
    assert list(csv.reader(io.StringIO(to_csv(table)))) == [
        ["'=a", "b"], ["'=1+1", "-0.123456789"], ["' @x", "1"], ["'-a", "1.0"], ["a,\n=b", ""],
    ]  # fmt: skip


def test_markdown_is_escaped(markup_labels):
    table = TableBlock("t", "T", ["Class", "n"], [[label, 1] for label in markup_labels], bold=[(0, 1)])
    rendered = LexborHTMLParser(MarkdownIt().enable("table").render(to_markdown(table)))
    assert [cell.text() for cell in rendered.css("td:first-child")] == markup_labels
    assert [node.tag for node in rendered.css("td *")] == ["strong"]


def test_latex_is_escaped():
    latex = to_latex(TableBlock("t", "50%", ["a", "b"], [[r"[\x{y}] $_&#", -0.5]]))
    assert r"{[}\textbackslash{}x\{y\}{]} \$\_\&\# & $-$0.500 \\" in latex
    assert r"\caption{50\%.}" in latex


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_latex_table_compiles(results, markup_results, tmp_path):
    tables = [path for source in (results, markup_results) for path in source.folder.glob("tables/*.tex")]
    assert tables
    body = "\\clearpage\n".join(path.read_text("utf-8") for path in tables)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}", "utf-8")
    process = subprocess.run(["pdflatex", "-interaction=batchmode", "all.tex"], cwd=tmp_path, capture_output=True)
    assert process.returncode == 0, (tmp_path / "all.log").read_text("latin-1")


def test_plain_text_is_aligned():
    table = TableBlock(None, "T", ["Class", "n"], [["日本", 1200], ["a\nb", -0.5]], "Note")
    assert to_text(table).split("\n") == [
        "T",
        "Class       n",
        "-----  ------",
        "日本    1,200",
        "a b    -0.500",
        "Note",
        "",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_long_wide_latex_table_fits_page(tmp_path):
    table = TableBlock("t", "T", [f"Column {n}" for n in range(15)], [[row / 7] * 15 for row in range(90)])
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{preamble}\n{to_latex(table)}\\end{{document}}", "utf-8")
    subprocess.run(["pdflatex", "-interaction=batchmode", "t.tex"], cwd=tmp_path, capture_output=True, check=True)
    assert "Overfull" not in (tmp_path / "t.log").read_text("latin-1")
    assert to_latex(table).count(" & ") == 14 * (90 + 5)
